<?php

declare(strict_types=1);

namespace Gistmark;

/** A text that spans point into. Spans count code points, and PHP's strings count bytes. */
final class Text
{
    /** @var list<int> */
    private array $offsets = [];

    public function __construct(private readonly string $text)
    {
        for ($byte = 0; $byte < strlen($text); $byte++) {
            if ((ord($text[$byte]) & 0xC0) !== 0x80) {
                $this->offsets[] = $byte;
            }
        }
        $this->offsets[] = strlen($text);
    }

    /**
     * @param array{start: int, end: int} $span
     * @return array{start: int, end: int} The same stretch, in bytes.
     */
    public function range(array $span): array
    {
        if (!isset($this->offsets[$span['start']], $this->offsets[$span['end']])) {
            throw new \OutOfRangeException('The span is not of this text.');
        }
        return ['start' => $this->offsets[$span['start']], 'end' => $this->offsets[$span['end']]];
    }

    /** @param array{start: int, end: int} $span */
    public function slice(array $span): string
    {
        ['start' => $start, 'end' => $end] = $this->range($span);
        return substr($this->text, $start, $end - $start);
    }
}
