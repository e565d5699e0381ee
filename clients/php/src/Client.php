<?php

declare(strict_types=1);

namespace Gistmark;

use GuzzleHttp\ClientInterface;

/**
 * Calls a Gistmark server over HTTP. Requests and replies are the API's messages as arrays, with
 * camelCase keys. Failures throw `GistmarkException`.
 *
 * Each call has `$timeout` seconds, within which it waits for a server that is down and retries one
 * that drops it. A retry never submits anything twice.
 */
final class Client
{
    private const CHUNK_ITEMS = 1000;
    private const CHUNK_BYTES = 2_000_000;
    private const PAGE_SIZE = 1000;
    private const TAKE_REQUEST_ID = [
        'AssignmentService/CreateAssignment',
        'ReadingService/CreateSummarizingJob',
        'ReadingService/SummarizeReading',
        'ReviewService/AnalyzeReview',
        'ReviewService/CreateReviewJob',
        'ScoringService/CreateScoringJob',
        'ScoringService/ScoreSummary',
    ];

    private readonly Transport $transport;

    /**
     * @param ?string $caFile The PEM file of a private authority.
     * @param bool $allowPlainHttp Lets an `http://` address be other than loopback.
     * @param ?ClientInterface $http Your own Guzzle client, as for a proxy.
     */
    public function __construct(
        string $url = 'http://127.0.0.1:9464',
        #[\SensitiveParameter] ?string $apiKey = null,
        private readonly float $timeout = 60.0,
        ?string $caFile = null,
        bool $allowPlainHttp = false,
        ?ClientInterface $http = null,
    ) {
        $isLoopback = in_array(parse_url($url, PHP_URL_HOST), ['localhost', '127.0.0.1', '[::1]'], true);
        if (parse_url($url, PHP_URL_SCHEME) !== 'https' && !$isLoopback && !$allowPlainHttp) {
            throw new \InvalidArgumentException('An address beyond loopback must start with https://.');
        }
        $options = array_filter([
            'headers' => $apiKey ? ['Authorization' => 'Bearer ' . trim($apiKey)] : null,
            'verify' => $caFile,
        ]);
        $this->transport = new Transport($http ?? new \GuzzleHttp\Client(), rtrim($url, '/'), $options);
    }

    /**
     * Calls any method that does not stream, such as `JobService/CancelJob`.
     *
     * @param array<string, mixed> $request
     * @return array<string, mixed>
     */
    public function call(string $method, array $request = []): array
    {
        $hasId = ($request['requestId'] ?? $request['request_id'] ?? '') !== '';
        if (!$hasId && in_array($method, self::TAKE_REQUEST_ID, true)) {
            unset($request['request_id']);
            $request['requestId'] = bin2hex(random_bytes(16));
        }
        return $this->transport->call($method, $request, $this->timeout);
    }

    /**
     * Scores one summary and waits.
     *
     * @param string|array<string, string> $summary Its text, or a `Summary`.
     * @param array<string, mixed> $request `readingText`, `reading` or `assignment`, and any other fields.
     * @return array{result: array<string, mixed>, job: string}
     */
    public function score(string|array $summary, array $request): array
    {
        return $this->call('ScoringService/ScoreSummary', ['summary' => self::item($summary)] + $request);
    }

    /**
     * Uploads summaries as one job. Repeating a `requestId` resumes a broken upload.
     *
     * @param iterable<string|array<string, string>> $summaries
     * @param array<string, mixed> $request As for `score`.
     * @return array<string, mixed> The job.
     */
    public function submit(iterable $summaries, array $request): array
    {
        return $this->upload('ScoringService/CreateScoringJob', 'ScoringService/AddSummaries', 'summaries', $summaries, $request);
    }

    /**
     * @param string|array<string, mixed> $review
     * @param array<string, mixed> $request
     * @return array{result: array<string, mixed>, job: string}
     */
    public function analyzeReview(string|array $review, array $request = []): array
    {
        return $this->call('ReviewService/AnalyzeReview', ['review' => self::item($review)] + $request);
    }

    /**
     * @param iterable<string|array<string, mixed>> $reviews
     * @param array<string, mixed> $request
     * @return array<string, mixed> The job.
     */
    public function submitReviews(iterable $reviews, array $request = []): array
    {
        return $this->upload('ReviewService/CreateReviewJob', 'ReviewService/AddReviews', 'reviews', $reviews, $request);
    }

    /**
     * Outlines and summarises one reading, and waits.
     *
     * @param string|array<string, mixed> $reading Its text, a `Document` or a registered `Reading`.
     * @param array<string, mixed> $request `options`, and any other fields.
     * @return array{result: array<string, mixed>, job: string}
     */
    public function summarize(string|array $reading, array $request = []): array
    {
        $source = isset($reading['name']) ? ['reading' => $reading['name']] : ['document' => self::item($reading)];
        return $this->call('ReadingService/SummarizeReading', $source + $request);
    }

    /**
     * @param iterable<string|array<string, mixed>> $readings
     * @param array<string, mixed> $request As for `summarize`.
     * @return array<string, mixed> The job.
     */
    public function submitReadings(iterable $readings, array $request = []): array
    {
        return $this->upload('ReadingService/CreateSummarizingJob', 'ReadingService/AddDocuments', 'documents', $readings, $request);
    }

    /**
     * Yields the job as it changes until it ends. It polls, which any host and proxy allow.
     *
     * @return \Generator<array<string, mixed>>
     */
    public function watch(string $job, float $timeout = INF): \Generator
    {
        $started = Transport::now();
        $last = null;
        while (true) {
            $left = $started + $timeout - Transport::now();
            $current = $this->transport->call('JobService/GetJob', ['name' => $job], min($this->timeout, $left));
            if ($current !== $last) {
                yield $last = $current;
            }
            if (isset($current['endTime'])) {
                return;
            }
            usleep((int) (1e6 * min(1.0, 0.02 + (Transport::now() - $started) / 20)));
        }
    }

    /** @return array<string, mixed> The job once it has ended, in whichever state. */
    public function wait(string $job, float $timeout = INF): array
    {
        foreach ($this->watch($job, $timeout) as $latest) {
        }
        return $latest;
    }

    /** @return \Generator<array<string, mixed>> Every item of the job in order, with its outcome so far. */
    public function results(string $job): \Generator
    {
        return $this->pages('JobService/ListResults', ['parent' => $job], 'results');
    }

    /** @return \Generator<array<string, mixed>> Newest first. */
    public function jobs(): \Generator
    {
        return $this->pages('JobService/ListJobs', [], 'jobs');
    }

    /** @return \Generator<array<string, mixed>> Newest first. */
    public function assignments(): \Generator
    {
        return $this->pages('AssignmentService/ListAssignments', [], 'assignments');
    }

    private function pages(string $method, array $request, string $field): \Generator
    {
        $token = '';
        do {
            $page = $this->call($method, $request + ['pageSize' => self::PAGE_SIZE, 'pageToken' => $token]);
            foreach ($page[$field] as $entry) {
                yield $entry;
            }
        } while (($token = $page['nextPageToken']) !== '');
    }

    private function upload(string $create, string $add, string $field, iterable $items, array $request): array
    {
        $chunks = [0 => []];
        $count = $offset = $bytes = 0;
        foreach ($items as $given) {
            if ($count - $offset === self::CHUNK_ITEMS || $bytes > self::CHUNK_BYTES) {
                [$offset, $bytes] = [$count, 0];
            }
            $chunks[$offset][] = $item = self::item($given);
            try {
                $bytes += strlen(json_encode($item, Transport::JSON));
            } catch (\JsonException) {
                throw new \InvalidArgumentException("The item at index $count is not valid UTF-8.");
            }
            $count++;
        }
        $job = $this->call($create, [$field => $chunks[0], 'itemCount' => $count] + $request);
        foreach (array_slice($chunks, 1, preserve_keys: true) as $offset => $chunk) {
            $job = $this->call($add, ['job' => $job['name'], 'offset' => $offset, $field => $chunk]);
        }
        return $job;
    }

    private static function item(string|array $given): object
    {
        $item = is_string($given) ? ['text' => $given] : $given;
        // Ids often come from a database as numbers.
        foreach (array_intersect_key($item, ['itemId' => 0, 'learnerId' => 0]) as $name => $id) {
            $item[$name] = (string) $id;
        }
        if (strlen($item['text'] ?? '') > self::CHUNK_BYTES) {
            // Far past what a server scores, yet small enough to be sent and to fail alone.
            $item['text'] = preg_replace('/[\xC0-\xFF][\x80-\xBF]*$/', '', substr($item['text'], 0, self::CHUNK_BYTES));
        }
        return (object) $item;
    }
}
