<?php

// Runs the conformance suite's steps with the PHP client.
declare(strict_types=1);

require __DIR__ . '/autoload.php';

use Gistmark\{Client, GistmarkException, Text};

$plan = json_decode(file_get_contents('php://stdin'), true);
$client = new Client($plan['url'], $plan['key'], $plan['timeout'], $plan['ca']);

$steps = [
    'call' => function (string $method, array $request) use ($client): object {
        $client->call($method, $request);
        return (object) [];
    },
    'score' => function (string $text, string $reading) use ($client): array {
        $feedback = $client->score($text, ['readingText' => $reading])['result']['scores']['feedback'] ?? [];
        return array_map(
            fn ($p) => [(new Text($feedback['text']))->slice($p['inSummary']), (new Text($reading))->slice($p['inReading'])],
            $feedback['copiedPassages'] ?? [],
        );
    },
    'summarize' => function (string $text, int $words) use ($client): array {
        $request = ['options' => ['words' => $words]];
        $name = $client->wait($client->submitReadings([$text], $request)['name'])['name'];
        $readings = array_column([...$client->results($name), $client->summarize($text, $request)['result']], 'reading');
        return array_map(
            fn ($r) => array_map(fn ($line) => (new Text($r['text']))->slice($r['sentences'][$line['sentence']]['span']), $r['lines']),
            $readings,
        );
    },
    'job' => function (array $texts, string $reading, float $seconds = INF) use ($client): array {
        $started = microtime(true);
        $summaries = array_map(fn ($text, $n) => ['text' => $text, 'itemId' => $n], $texts, array_keys($texts));
        $name = $client->submit($summaries, ['readingText' => $reading])['name'];
        $state = $client->wait($name, $seconds)['state'];
        $results = [];
        foreach ($client->results($name) as $result) {
            $results[] = [$result['itemId'], $result['failure']['reason'] ?? $result['scores']['content']];
        }
        return ['state' => $state, 'results' => $results, 'seconds' => microtime(true) - $started];
    },
];

$outcomes = [];
foreach ($plan['steps'] as $step) {
    try {
        $outcomes[] = $steps[$step[0]](...array_slice($step, 1));
    } catch (GistmarkException $error) {
        $outcomes[] = ['error' => [$error->status, $error->reason, $error->retrySeconds()]];
    }
}
echo json_encode($outcomes, JSON_THROW_ON_ERROR);
