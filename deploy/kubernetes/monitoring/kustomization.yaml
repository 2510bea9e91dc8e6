# Has the Prometheus Operator scrape Weir. Add it to `resources`, beside ../base.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - pod-monitor.yaml
