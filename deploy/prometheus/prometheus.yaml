# Prometheus's side. Merge it into yours.
rule_files: [rules.yaml]

scrape_configs:
  # The rules look for this name.
  - job_name: mast
    # Pods rather than the Service, which would hide a replica that is not ready.
    kubernetes_sd_configs:
      - role: pod
        namespaces: { names: [mast] }
    relabel_configs:
      - source_labels:
          - __meta_kubernetes_pod_label_app_kubernetes_io_name
          - __meta_kubernetes_pod_container_port_name
        regex: mast;http
        action: keep
