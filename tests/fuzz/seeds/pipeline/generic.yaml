extends: base
plugins: [a.so]
readers:
  kernels: &k {type: op_summary_reader}
  again: *k
