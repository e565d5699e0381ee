"""The gRPC services, their metrics and the command line."""
