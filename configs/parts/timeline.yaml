readers:
  ranges:  {type: op_range_reader}
  shapes:  {type: record_shapes_reader}
  cpu_ops: {type: cpu_op_reader}
  msprof:  {type: msprof_timeline_reader}
transforms:
  host:       {type: framework_timeline, inputs: [ranges]}
  cpu:        {type: cpu_op_timeline, inputs: [cpu_ops]}
  device:     {type: msprof_timeline, inputs: [msprof]}
  launches:   {type: launch_linker, inputs: {host: host, device: device}}
  scopes:     {type: scope_timeline, inputs: {cpu: cpu, device: device, launches: launches}}
  steps:      {type: step_windows, inputs: {host: host, device: device, launches: launches}}
  step_times: {type: step_breakdown, inputs: {recorded: recorded_steps, device: device, steps: steps}}
  timeline:
    type: timeline_assembler
    inputs: {layers: [device, host, cpu, scopes], launches: launches, steps: steps}
