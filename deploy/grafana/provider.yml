apiVersion: 1
providers:
  - name: Gistmark
    options:
      path: /etc/grafana/dashboards
