// A small classifier for one image: two convolutions with ReLU, the second with
// a stride of 2, then max pooling and a dense layer.
!image = tensor<1x35x35x16xf32>
!filter1 = tensor<3x3x16x32xf32>
!layer1 = tensor<1x33x33x32xf32>
!filter2 = tensor<3x3x32x64xf32>
!layer2 = tensor<1x16x16x64xf32>
!pooled = tensor<1x2x2x64xf32>
!features = tensor<1x256xf32>
!weights = tensor<256x10xf32>
!scores = tensor<1x10xf32>

func.func @main(%image: !image, %filter1: !filter1, %filter2: !filter2,
                %weights: !weights) -> !scores {
  %zeros1 = arith.constant dense<0.0> : !layer1
  %conv1 = linalg.conv_2d_nhwc_hwcf
      {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>}
      ins(%image, %filter1 : !image, !filter1) outs(%zeros1 : !layer1) -> !layer1
  %relu1 = arith.maximumf %conv1, %zeros1 : !layer1

  %zeros2 = arith.constant dense<0.0> : !layer2
  %conv2 = linalg.conv_2d_nhwc_hwcf
      {dilations = dense<1> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>}
      ins(%relu1, %filter2 : !layer1, !filter2) outs(%zeros2 : !layer2) -> !layer2
  %relu2 = arith.maximumf %conv2, %zeros2 : !layer2

  %window = tensor.empty() : tensor<8x8xf32>
  %zeros3 = arith.constant dense<0.0> : !pooled
  %pooled = linalg.pooling_nhwc_max
      {dilations = dense<1> : tensor<2xi64>, strides = dense<8> : tensor<2xi64>}
      ins(%relu2, %window : !layer2, tensor<8x8xf32>)
      outs(%zeros3 : !pooled) -> !pooled

  %features = tensor.collapse_shape %pooled [[0], [1, 2, 3]]
      : !pooled into !features
  %zeros4 = arith.constant dense<0.0> : !scores
  %scores = linalg.matmul ins(%features, %weights : !features, !weights)
      outs(%zeros4 : !scores) -> !scores
  return %scores : !scores
}
