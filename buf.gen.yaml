# `buf generate` writes stubs into generated/. docs/stubs.md names the programs that it needs.
version: v2
plugins:
  - {protoc_builtin: ruby, out: generated/ruby}
  - {local: grpc_ruby_plugin, out: generated/ruby}
  - {protoc_builtin: csharp, out: generated/csharp}
  - {protoc_builtin: php, out: generated/php}
  - {local: grpc_php_plugin, out: generated/php}
  - {protoc_builtin: java, out: generated/java}
