readers:
  export:   {type: msprof_export}
  minddata: {type: minddata_reader}
transforms:
  minddata_summary: {type: minddata_summary, inputs: [minddata]}
