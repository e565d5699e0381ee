# docs/deploying.md has the steps, and what goes in .env and secrets/.
name: gistmark

x-gistmark: &gistmark
  image: gistmark
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

x-backends: &backends
  GISTMARK_DATABASE_URL: postgresql://gistmark:${POSTGRES_PASSWORD:?}@postgres/gistmark
  GISTMARK_BROKER_URL: redis://redis/0

services:
  server:
    <<: *gistmark
    command: [serve, --no-worker, --host, 0.0.0.0]
    environment:
      <<: *backends
      GISTMARK_TLS_CERT: /run/secrets/server.pem
      GISTMARK_TLS_KEY: /run/secrets/server.key
      GISTMARK_METRICS_TOKEN: ${METRICS_TOKEN:?}
      GISTMARK_PUBLIC_URL: ${PUBLIC_URL:-}
    secrets: [server.pem, server.key]
    ports: ["50051:50051", "9464:9464"]

  worker:
    <<: *gistmark
    command: [worker, --device, cpu]
    environment: *backends
    volumes: ["models:/home/gistmark/.cache"]

  gpu-worker:
    <<: *gistmark
    profiles: [gpu]
    command: [worker, --device, cuda]
    environment: *backends
    volumes: ["models:/home/gistmark/.cache"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: gistmark
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, gistmark]
      interval: 2s
      retries: 30

  redis:
    image: redis:7.0
    restart: unless-stopped
    # It holds only batch ids, which the job store publishes again.
    command: [redis-server, --save, "", --maxmemory-policy, noeviction]

  prometheus:
    image: prom/prometheus:v2.42.0
    restart: unless-stopped
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    secrets:
      - {source: ca.pem, target: /etc/prometheus/secrets/ca.pem}
      - {source: metrics-token, target: /etc/prometheus/secrets/metrics-token}

  grafana:
    image: grafana/grafana:11.6.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?}
    volumes:
      - ./grafana/datasource.yml:/etc/grafana/provisioning/datasources/gistmark.yml:ro
      - ./grafana/provider.yml:/etc/grafana/provisioning/dashboards/gistmark.yml:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/gistmark.json:ro
    ports: ["127.0.0.1:3000:3000"]

secrets:
  server.pem: {file: secrets/server.pem}
  server.key: {file: secrets/server.key}
  ca.pem: {file: secrets/ca.pem}
  metrics-token: {environment: METRICS_TOKEN}

volumes:
  models:
  postgres:
  prometheus:
