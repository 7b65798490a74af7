sinks:
  metadata:       {type: metadata_copier}
  analysed_files: {type: analysed_copier}
  minddata_raw:   {type: minddata_raw_viewer, inputs: [minddata]}
  minddata_files: {type: minddata_summary_viewer, inputs: [minddata_summary]}
