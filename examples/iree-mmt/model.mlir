// Two chained matmuls with transposed weights: (x * w1^T) * w2^T.
#lhs = affine_map<(m, n, k) -> (m, k)>
#rhs = affine_map<(m, n, k) -> (n, k)>
#out = affine_map<(m, n, k) -> (m, n)>

!input = tensor<128x256xf32>
!weights1 = tensor<512x256xf32>
!hidden = tensor<128x512xf32>
!weights2 = tensor<192x512xf32>
!output = tensor<128x192xf32>

func.func @main(%x: !input, %w1: !weights1, %w2: !weights2) -> !output {
  %zero = arith.constant 0.0 : f32

  %empty1 = tensor.empty() : !hidden
  %zeros1 = linalg.fill ins(%zero : f32) outs(%empty1 : !hidden) -> !hidden
  %hidden = linalg.matmul indexing_maps = [#lhs, #rhs, #out]
      ins(%x, %w1 : !input, !weights1) outs(%zeros1 : !hidden) -> !hidden

  %empty2 = tensor.empty() : !output
  %zeros2 = linalg.fill ins(%zero : f32) outs(%empty2 : !output) -> !output
  %output = linalg.matmul indexing_maps = [#lhs, #rhs, #out]
      ins(%hidden, %w2 : !hidden, !weights2) outs(%zeros2 : !output) -> !output

  return %output : !output
}
