# Each step's loss beside its time, for every rank.
extends: cluster
plugins: [build/loss_log.so]
readers:
  losses: {type: loss_log_reader, file: loss.log}
transforms:
  timed_losses:
    type: join
    inputs: {left: step_times, right: losses}
    on: step
    keep_unmatched: true
  loss_by_step:
    type: select
    inputs: [timed_losses]
    keep: [step, loss]
    compute:
      step_time_us: computing_us + not_overlapped_us + free_us
sinks:
  loss_table: {type: csv, inputs: [loss_by_step], scope: job, file: loss_by_step.csv}
