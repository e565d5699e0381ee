<?php

declare(strict_types=1);

namespace Gistmark;

/** A failed call. */
final class GistmarkException extends \RuntimeException
{
    /**
     * @param string $status A gRPC status name, such as `NOT_FOUND`.
     * @param string $reason Such as `EMPTY_TEXT`. Empty if the failure was not the service's own.
     * @param array<string, string> $metadata
     */
    public function __construct(
        public readonly string $status,
        string $message,
        public readonly string $reason = '',
        public readonly array $metadata = [],
    ) {
        parent::__construct($message);
    }

    /** How long to wait before trying again, when a quota was exceeded. */
    public function retrySeconds(): ?float
    {
        return isset($this->metadata['retry_seconds']) ? (float) $this->metadata['retry_seconds'] : null;
    }
}
