groups:
  - name: nodegate
    rules:
      - alert: NodegateDown
        expr: absent(nodegate_leader)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No nodegate replica is up, so writes to the kinds that it guards may be failing.
      - alert: NodegateFailingReviews
        expr: sum(rate(nodegate_reviews_total{verdict="failed"}[5m])) > 0 or sum(rate(nodegate_refused_requests_total[5m])) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: nodegate is answering requests without a verdict. Its log says why.
      - alert: NodegateSlowReviews
        expr: histogram_quantile(0.99, sum by (le) (rate(nodegate_review_duration_seconds_bucket[5m]))) > 2.5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Reviews are close to their deadline. Look-ups on the API server are probably slow.
      - alert: NodegateCertificateExpiring
        expr: min by (certificate) (nodegate_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: The {{ $labels.certificate }} certificate expires within a week and has not been renewed.
      - alert: NodegateControllerIdle
        expr: max by (kind) (nodegate_controller_running) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: No replica reconciles {{ $labels.kind }}. There is no leader, or the CRD is out of date.
      - alert: NodegateReconcileErrors
        expr: sum by (kind) (rate(nodegate_reconciles_total{result="error"}[5m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Reconciles of {{ $labels.kind }} keep failing. The leader's log says why.
      - alert: NodegateConfigRefused
        expr: min(nodegate_config_current) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: nodegate refuses its changed configuration, and will not start with it. Its log says why.
      - alert: NodegateHostInError
        expr: max by (state, error) (nodegate_hosts{error!="none"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A host that is {{ $labels.state }} has a {{ $labels.error }}. `nodegate status -A` lists it first.
      - alert: NodegateServerStuck
        expr: max by (state) (nodegate_host_longest_seconds) > 2 * 3600
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A host has been {{ $labels.state }} for over two hours. `nodegate status -A` shows which.
      - alert: NodegateRolloutHalted
        expr: max(nodegate_servers_waiting{reason="queued"}) > 0 and max(nodegate_rollout_turns{state="failed"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A server has failed in its turn, and others wait. `nodegate status -A` names it.
