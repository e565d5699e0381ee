global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # Servers are the only targets. Workers report through the job store.
  - job_name: gistmark
    scheme: https
    tls_config:
      ca_file: secrets/ca.pem
    authorization:
      credentials_file: secrets/metrics-token
    static_configs:
      - targets: ["server:9464"]
