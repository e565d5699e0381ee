# promtool test rules deploy/alerts_test.yml
rule_files:
  - alerts.yml

tests:
  - name: GistmarkDown fires
    interval: 1m
    input_series:
      - series: 'up{job="gistmark",instance="a"}'
        values: 0x60
    alert_rule_test:
      - alertname: GistmarkDown
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "No server answers Prometheus."

  - name: GistmarkDown is quiet
    interval: 1m
    input_series:
      - series: 'up{job="gistmark",instance="a"}'
        values: 1x60
    alert_rule_test:
      - alertname: GistmarkDown
        eval_time: 55m
        exp_alerts: []

  - name: GistmarkPartDown fires
    interval: 1m
    input_series:
      - series: 'gistmark_part_up{part="broker"}'
        values: 0x60
    alert_rule_test:
      - alertname: GistmarkPartDown
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: page, part: broker}
            exp_annotations:
              summary: "A server cannot use its broker."

  - name: GistmarkPartDown is quiet
    interval: 1m
    input_series:
      - series: 'gistmark_part_up{part="broker"}'
        values: 1x60
    alert_rule_test:
      - alertname: GistmarkPartDown
        eval_time: 55m
        exp_alerts: []

  - name: GistmarkNoProgress fires
    interval: 1m
    input_series:
      - series: 'gistmark_queue_depth_items{queue="bulk"}'
        values: 9x60
      - series: 'gistmark_batch_size_items_sum{model="default"}'
        values: 5x60
    alert_rule_test:
      - alertname: GistmarkNoProgress
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "Items are waiting, and none has been worked on for ten minutes."

  - name: GistmarkNoProgress is quiet
    interval: 1m
    input_series:
      - series: 'gistmark_queue_depth_items{queue="bulk"}'
        values: 9x60
      - series: 'gistmark_batch_size_items_sum{model="default"}'
        values: 5+5x60
    alert_rule_test:
      - alertname: GistmarkNoProgress
        eval_time: 55m
        exp_alerts: []

  - name: GistmarkWaitingCallsSlow fires
    interval: 1m
    input_series:
      - series: 'gistmark_request_duration_seconds_bucket{method="ScoreSummary",le="2.5"}'
        values: 0x60
      - series: 'gistmark_request_duration_seconds_bucket{method="ScoreSummary",le="5.0"}'
        values: 0+9x60
      - series: 'gistmark_request_duration_seconds_bucket{method="ScoreSummary",le="+Inf"}'
        values: 0+9x60
    alert_rule_test:
      - alertname: GistmarkWaitingCallsSlow
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "One waiting call in twenty takes over 2.5 s."

  - name: GistmarkWaitingCallsSlow is quiet
    interval: 1m
    input_series:
      - series: 'gistmark_request_duration_seconds_bucket{method="ScoreSummary",le="2.5"}'
        values: 0+9x60
      - series: 'gistmark_request_duration_seconds_bucket{method="ScoreSummary",le="5.0"}'
        values: 0+9x60
      - series: 'gistmark_request_duration_seconds_bucket{method="ScoreSummary",le="+Inf"}'
        values: 0+9x60
    alert_rule_test:
      - alertname: GistmarkWaitingCallsSlow
        eval_time: 55m
        exp_alerts: []

  - name: GistmarkBacklogOld fires
    interval: 1m
    input_series:
      - series: 'gistmark_oldest_job_age_seconds{queue="bulk"}'
        values: 4000x60
    alert_rule_test:
      - alertname: GistmarkBacklogOld
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: "A job has waited for over an hour."

  - name: GistmarkBacklogOld is quiet
    interval: 1m
    input_series:
      - series: 'gistmark_oldest_job_age_seconds{queue="bulk"}'
        values: 900x60
    alert_rule_test:
      - alertname: GistmarkBacklogOld
        eval_time: 55m
        exp_alerts: []

  - name: GistmarkModelFailed fires
    interval: 1m
    input_series:
      - series: 'gistmark_models_failed{model="default"}'
        values: 1x60
    alert_rule_test:
      - alertname: GistmarkModelFailed
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: page, model: default}
            exp_annotations:
              summary: "The model default does not load on some worker."

  - name: GistmarkModelFailed is quiet
    interval: 1m
    input_series:
      - series: 'gistmark_models_failed{model="default"}'
        values: 0x60
    alert_rule_test:
      - alertname: GistmarkModelFailed
        eval_time: 55m
        exp_alerts: []

  - name: GistmarkWorkersDying fires
    interval: 1m
    input_series:
      - series: 'gistmark_batch_retries_total{cause="lost"}'
        values: 0+2x60
    alert_rule_test:
      - alertname: GistmarkWorkersDying
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: "Workers keep losing batches."

  - name: GistmarkWorkersDying is quiet
    interval: 1m
    input_series:
      - series: 'gistmark_batch_retries_total{cause="lost"}'
        values: 3x60
    alert_rule_test:
      - alertname: GistmarkWorkersDying
        eval_time: 55m
        exp_alerts: []

  - name: GistmarkItemsFailing fires
    interval: 1m
    input_series:
      - series: 'gistmark_items_total{outcome="processing_failed"}'
        values: 0x20 1x40
    alert_rule_test:
      - alertname: GistmarkItemsFailing
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: "Some item broke the model on every try."

  - name: GistmarkItemsFailing is quiet
    interval: 1m
    input_series:
      - series: 'gistmark_items_total{outcome="processing_failed"}'
        values: 0x60
    alert_rule_test:
      - alertname: GistmarkItemsFailing
        eval_time: 55m
        exp_alerts: []

  - name: GistmarkRefusals fires
    interval: 1m
    input_series:
      - series: 'gistmark_refusals_total{reason="quota_exceeded"}'
        values: 0+60x60
    alert_rule_test:
      - alertname: GistmarkRefusals
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: ticket, reason: quota_exceeded}
            exp_annotations:
              summary: "Calls are being refused with quota_exceeded."

  - name: GistmarkRefusals is quiet
    interval: 1m
    input_series:
      - series: 'gistmark_refusals_total{reason="quota_exceeded"}'
        values: 0+1x60
    alert_rule_test:
      - alertname: GistmarkRefusals
        eval_time: 55m
        exp_alerts: []

  - name: GistmarkGradesLate fires only after an hour
    interval: 1m
    input_series:
      - series: gistmark_oldest_pending_grade_age_seconds
        values: 0+60x70
    alert_rule_test:
      - alertname: GistmarkGradesLate
        eval_time: 55m
        exp_alerts: []
      - alertname: GistmarkGradesLate
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: "A released grade has not reached its LMS for an hour."

  - name: GistmarkScoreDrift fires
    interval: 1m
    input_series:
      - series: 'gistmark_score_deviations_bucket{model="default",score="content",le="0.0"}'
        values: 0+90x60
      - series: 'gistmark_score_deviations_count{model="default",score="content"}'
        values: 0+100x60
    alert_rule_test:
      - alertname: GistmarkScoreDrift
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: ticket, model: default, score: content}
            exp_annotations:
              summary: "Four fifths of the day's content scores lie on one side of the training mean."

  - name: GistmarkScoreDrift is quiet
    interval: 1m
    input_series:
      - series: 'gistmark_score_deviations_bucket{model="default",score="content",le="0.0"}'
        values: 0+50x60
      - series: 'gistmark_score_deviations_count{model="default",score="content"}'
        values: 0+100x60
    alert_rule_test:
      - alertname: GistmarkScoreDrift
        eval_time: 55m
        exp_alerts: []
