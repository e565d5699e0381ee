<?php

declare(strict_types=1);

namespace Gistmark;

use GuzzleHttp\ClientInterface;
use GuzzleHttp\Exception\TransferException;
use Psr\Http\Message\ResponseInterface;

/**
 * Unary calls by the Connect protocol. Every call is safe to repeat, so all are retried.
 *
 * @internal
 */
final class Transport
{
    public const JSON = JSON_THROW_ON_ERROR | JSON_UNESCAPED_UNICODE | JSON_UNESCAPED_SLASHES;

    private const FIRST_PAUSE = 0.1;
    private const LONGEST_PAUSE = 2.0;
    /** What a proxy's own answers mean. */
    private const STATUSES = [
        401 => 'UNAUTHENTICATED',
        403 => 'PERMISSION_DENIED',
        404 => 'UNIMPLEMENTED',
        413 => 'RESOURCE_EXHAUSTED',
        429 => 'UNAVAILABLE',
        502 => 'UNAVAILABLE',
        503 => 'UNAVAILABLE',
        504 => 'UNAVAILABLE',
    ];

    /** @param array<string, mixed> $options Guzzle's, for every request. */
    public function __construct(
        private readonly ClientInterface $http,
        private readonly string $url,
        private readonly array $options,
    ) {
    }

    public static function now(): float
    {
        return hrtime(true) / 1e9;
    }

    /**
     * @param array<string, mixed> $request
     * @return array<string, mixed>
     */
    public function call(string $method, array $request, float $seconds): array
    {
        $body = json_encode((object) $request, self::JSON);
        $deadline = self::now() + $seconds;
        $cause = '';
        for ($pause = self::FIRST_PAUSE; ($left = $deadline - self::now()) > 0.001; $pause *= 2) {
            try {
                return self::read($this->send($method, $body, $left));
            } catch (GistmarkException $error) {
                if ($error->status !== 'UNAVAILABLE') {
                    throw $error;
                }
                $cause = ' ' . $error->getMessage();
            }
            $wait = min($pause, self::LONGEST_PAUSE) * random_int(50, 100) / 100;
            usleep((int) (1e6 * max(0, min($wait, $deadline - self::now()))));
        }
        throw new GistmarkException('DEADLINE_EXCEEDED', "The time ran out.$cause");
    }

    private function send(string $method, string $body, float $seconds): ResponseInterface
    {
        $options = array_replace_recursive($this->options, [
            'body' => $body,
            'headers' => [
                'Accept-Encoding' => 'gzip',
                'Connect-Protocol-Version' => '1',
                'Connect-Timeout-Ms' => (string) (int) ceil(1000 * $seconds),
                'Content-Type' => 'application/json',
            ],
            'allow_redirects' => false,
            'expect' => false,
            'http_errors' => false,
            'timeout' => $seconds,
        ]);
        try {
            return $this->http->request('POST', "$this->url/gistmark.v1.$method", $options);
        } catch (TransferException $error) {
            throw new GistmarkException('UNAVAILABLE', $error->getMessage());
        }
    }

    /** @return array<string, mixed> */
    private static function read(ResponseInterface $response): array
    {
        $http = $response->getStatusCode();
        $reply = json_decode((string) $response->getBody(), true);
        if ($http === 200) {
            return is_array($reply) ? $reply : throw new GistmarkException('UNAVAILABLE', 'The reply is not whole JSON.');
        }
        if (!is_string($reply['code'] ?? null)) {
            throw new GistmarkException(self::STATUSES[$http] ?? 'UNKNOWN', "The answer was HTTP $http.");
        }
        $info = array_column($reply['details'] ?? [], 'debug', 'type')['google.rpc.ErrorInfo'] ?? [];
        // We never cancel, so that is a server which stopped in mid-call.
        $status = $reply['code'] === 'canceled' ? 'UNAVAILABLE' : strtoupper($reply['code']);
        throw new GistmarkException($status, $reply['message'] ?? '', $info['reason'] ?? '', $info['metadata'] ?? []);
    }
}
