# The cluster pipeline, with one more rule.
extends: cluster
plugins: [build/float32_products.so]
transforms:
  float32: {type: float32_products, inputs: {analysis: efficiency, operators: operator_efficiency}}
  assessment:
    inputs+: {opportunities: float32}
