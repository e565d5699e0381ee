# docs/runbook.md says what to do about each.
groups:
  - name: gistmark
    rules:
      - alert: GistmarkDown
        expr: >-
          absent(up{job="gistmark"} == 1)
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "No server answers Prometheus."

      - alert: GistmarkPartDown
        expr: >-
          min by (part) (gistmark_part_up) == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "A server cannot use its {{ $labels.part }}."

      - alert: GistmarkNoProgress
        expr: >-
          sum(max by (queue) (gistmark_queue_depth_items)) > 0 and
          sum(rate(gistmark_batch_size_items_sum[5m]) or vector(0)) == 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "Items are waiting, and none has been worked on for ten minutes."

      - alert: GistmarkWaitingCallsSlow
        expr: >-
          histogram_quantile(0.95, sum by (le)
          (rate(gistmark_request_duration_seconds_bucket{method=~"ScoreSummary|AnalyzeReview"}[5m])))
          > 2.5
        for: 10m
        labels: {severity: page}
        annotations:
          summary: "One waiting call in twenty takes over 2.5 s."

      - alert: GistmarkBacklogOld
        expr: >-
          max(gistmark_oldest_job_age_seconds) > 3600
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "A job has waited for over an hour."

      - alert: GistmarkModelFailed
        expr: >-
          max by (model) (gistmark_models_failed) > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "The model {{ $labels.model }} does not load on some worker."

      - alert: GistmarkWorkersDying
        expr: >-
          sum(increase(gistmark_batch_retries_total{cause="lost"}[15m])) > 10
        labels: {severity: ticket}
        annotations:
          summary: "Workers keep losing batches."

      - alert: GistmarkItemsFailing
        expr: >-
          sum(increase(gistmark_items_total{outcome="processing_failed"}[1h])) > 0
        labels: {severity: ticket}
        annotations:
          summary: "Some item broke the model on every try."

      - alert: GistmarkRefusals
        expr: >-
          sum by (reason)
          (rate(gistmark_refusals_total{reason=~"internal|invalid_key|quota_exceeded|store_unavailable"}[5m]))
          > 0.1
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "Calls are being refused with {{ $labels.reason }}."

      - alert: GistmarkGradesLate
        expr: max(gistmark_oldest_pending_grade_age_seconds) > 3600
        labels: {severity: ticket}
        annotations:
          summary: "A released grade has not reached its LMS for an hour."

      - alert: GistmarkScoreDrift
        expr: >-
          abs(sum by (model, score) (increase(gistmark_score_deviations_bucket{le=~"0|0.0"}[1d]))
          / sum by (model, score) (increase(gistmark_score_deviations_count[1d])) - 0.5) > 0.3 and
          sum by (model, score) (increase(gistmark_score_deviations_count[1d])) > 1000
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: "Four fifths of the day's {{ $labels.score }} scores lie on one side of the training mean."
