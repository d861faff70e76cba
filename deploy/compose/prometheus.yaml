global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [/etc/prometheus/alerts.yaml]

scrape_configs:
  # The alerts look for this job name.
  - job_name: cardhall
    static_configs:
      - targets: ["worker-1:9090", "worker-2:9090"]
