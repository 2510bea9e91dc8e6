rule_files: [alerts.yaml]
scrape_configs:
  - job_name: weir
    scrape_interval: 15s
    authorization:
      # An access token with the viewer role, for the whole platform.
      credentials_file: weir-token
    static_configs:
      # Every process, and not their load balancer.
      - targets: [weir-1:8080, weir-2:8080]
