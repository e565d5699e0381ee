<?php

// What Composer would write, with Guzzle from the system's packages.
require 'GuzzleHttp/autoload.php';

spl_autoload_register(function (string $class): void {
    if (str_starts_with($class, 'Gistmark\\')) {
        require __DIR__ . '/../../../clients/php/src/' . substr($class, strlen('Gistmark\\')) . '.php';
    }
});
