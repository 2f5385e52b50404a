#include "tools/nnrt/check/suite/sample.h"

namespace nnrt::cli::suite {

// The standard operators' extension parameters come first.
absl::string_view ExtensionSamples() {
  return R"(
Conv2D
  NxMx8x3 4cx2x2x3 4 pad_mode=0 same_lower=1
DepthwiseConv2DNative
  NxMx8x3 3cx2x2x1 3 pad_mode=0 same_lower=1
Conv2DTranspose
  NxMx4x3 4cx3x3x3 4 strides=2,2 pad_mode=0 same_lower=1
AvgPool MaxPool
  NxMx8x3 kernel=2,2 pad_mode=0 same_lower=1 count_pads=1
  NxMx9x3 kernel=2,3 dilations=2,1 pads=1,0,2,1 count_pads=1
  Nx5x5x3 kernel=2,2 strides=2,2 pads=1,1,1,1 round_mode=1 starts_inside=1
MatMul
  Nx3x5 5 numpy_vectors=1
Mod
  NxMx5:-20..20 5:0.5..4 floored=1
  NxMx5:-20..20 5:-4..-0.5 floored=1 for=signed
Pad
  Nx3 =0,0,7,4 mode=1 periodic=1
Reshape
  Nx3x4 =-1,4 allow_zero=1
Squeeze
  Nx1x3 axes=1 strict=1
TopK
  NxMx9 =4 smallest=1
  Nx9 =0 allow_zero=1

BitCast
  NxM ->INT32 for=FLOAT32
  NxM:1..4 ->UINT64 for=INT64
  NxM ->UINT16 for=FLOAT16
Reinterpret
  NxM ->UINT8
  67 ->INT8
Bitwise
  NxM:0..100 NxM:0..100
  NxMx5:0..100 5:0..100 function=1
  NxMx5:0..100 5:0..100 function=2
  NxMx5:0..7 5:0..4 function=3
  NxMx5:0..100 5:0..4 function=4
RealFunction
  NxMx5:-1..1
  NxM:-0.875..0.875 function=1
  NxM:-0.875..0.875 function=2
  NxM function=3
  NxM function=12
  NxM:0..4 function=13
  NxM function=14
  NxM function=4
  NxM function=5
  NxM function=6
  NxM:1.5..8 function=7
  NxM:-0.875..0.875 function=8
  NxM function=9
  NxM function=10 alpha=0.5
  NxM function=11 alpha=2
QuantizeLinear
  NxMx5 =0.0625 INT8:=-3
  NxMx3 =0.0625,0.125,0.015625 UINT8:=120,128,3
DequantizeLinear
  NxMx5:-100..100 FLOAT32:=0.0625 =3
  NxMx3:-100..100 FLOAT32:=0.0625,0.125,0.5 =1,0,7
DynamicQuantizeLinear
  NxMx5:-1..2.984375/3.984375
  67:0..7.96875/7.96875
  3x2x1:-4..4 kept_axes=2
  3x2x1:-4..4 kept_axes=2 symmetric=1
MatMulInteger
  NxMx19:-100..100 19x5:-100..100 =3 =1
  Nx7:-100..100 INT8:7x3:-100..100 =3 =1,0,-2
ConvInteger
  NxMx8x4:-100..100 6x3x3x4:-100..100 =3 =1 pad_mode=0
  NxMx8x4:-100..100 INT8:2x2x2x2:-100..100 =3 =1,-2 groups=2 strides=2,1 dilations=1,2 pads=1,0,2,1
  NxMx8x4:-100..100 3x2x2x4:-100..100 =3 =1 pad_mode=0 same_lower=1
BlockMatMul
  NxMx6 FLOAT16:5x6
  Nx6 INT8:6x5:-100..100 5x1:0.01..0.1 format=2 transposed=1
  Nx8 UINT8:3x8:0..255 3x2:0.01..0.1 3x2:100..150/1 format=3 block=4
  Nx8 UINT8:3x4:0..255 3x2:0.1..1 format=4 block=4
  Nx4 UINT16:3x4:16128..16512 format=1
  Nx4 FLOAT32:3x4 format=5
BlockGather
  NxM:-5..4 FLOAT16:5x6
  N:0..2 UINT8:3x36:0..60 format=3 blocks=1
  N:0..2 UINT8:4x3:0..255 FLOAT32:3x2:0.1..1 FLOAT32:=7 format=4 block=4 transposed=1
Attention
  Nx3xMx4:-1..1 Nx1x5x4:-1..1 Nx1x5x6 =0.5 Mx5
  Nx3x4:-1..1 Nx4xM:-1..1 NxMx2 =0.5 3xM BOOL:3xM transposed_keys=1 mask_hides=1 fill=-9 bias_last=1 nan_fill=0
RmsNorm
  NxMx5 5
  Nx9 epsilon=0.5
Rotary
  Nx3xMx8 Mx8 Mx8
  Nx6 Nx1 2x1x6
  Nx3xMx8 Mx8 Mx8 interleaved=1
CacheAttention
  Nx2x4x3:-1..1 Nx2x2x3:-1..1 Nx2x2x3 FLOAT32:Nx2xMx3:-1..1 FLOAT32:Nx2xMx3 scale=0.5
  1xNx3x8:-1..1 1xNx1x8:-1..1/0.25 1xNx1x8:-4..4/0.25 FLOAT16:1x1xMx8:-1..1 FLOAT16:1x1xMx8
Append
  2x3x4x5 2x3x2x5 =4,1 =6
  1xNx3xM 1xNx1xM =0 =4
Random
  INT64:=2,3 ->same seed=7 stream=1 a=-1 b=2
  INT32:=5 ->same seed=7 normal=1

Expand
  Nx1x4 =1,3,4
  3x1 =2,1,5
SliceAxes
  NxMx9 =1,2 =5,8 =1,2 =2,3
  Nx6x7 =-2 =-99 =-1 =-2
  4x5 =1,0 =3,99
SqueezeAxes
  Nx1xMx1 =1,-1
  1x3 =0
UnsqueezeAxes
  NxM =1,-1
  3 =0
PadAxes
  NxMx4 =0,1,2,0,2,-1 =3
  NxMx4 =0,2,1,0,1,3 mode=1
  NxMx4 =2,1,1,3 =0 =2,1 mode=2
  NxMx4 =0,2,1,0,1,3 mode=3
GatherElements
  Nx5x3 Nx2x3:0..4 axis=1
  4x3 2x3:=3,0,-1,1,2,0
ScatterElements
  3x5 2x2:=4,0,1,3 2x2 axis=1
  4x3 Nx3:0..3 Nx3 update=1
  4x3 2x3:0..3 2x3 update=2
  4x3 Nx3:0..3 Nx3 update=3
  4x3 Nx3:0..3 Nx3 update=4
ScatterSlices
  Mx3 2x1:=4,1 2x3
  4x3 Nx2:0..2 N update=1
  4x3 Nx1:0..3 Nx3 update=3
NonZero
  NxM:-1..1/1
  19:0..1/1
Unique
  Mx2:0..1/1
  19:-2..2/1 sorted=0
Progression
  =2 =19 =3
  =9 =1 =-2
Cumulate
  NxMx5 =1
  Nx5:0.5..2 =-1 product=1 exclusive=1
  NxM =1 reverse=1
  NxM =0 logarithms=1 for=floats

Resize
  NxMx4x3 FLOAT32:=1,2,2,1
  Nx3x4x5 =8,15 axes=2,3 nearest=2 coordinates=2
  NxMx4x3 =10,9 axes=1,2 mode=1 coordinates=1 for=reals
  Nx3x9x8 =4,4 axes=2,3 mode=1 antialias=1 aspect=1 for=reals
  Nx3x4x5 =9,7 axes=2,3 mode=2 cubic_coefficient=-0.5 exclude_outside=1 for=reals
GridSample
  NxMx5x3 Nx4x3x2:-1.25..1.25/0.03125
  Nx4x5x3 Nx4x3x2:-1.375..1.375/0.25 mode=0 padding=1
  Nx4x5x3 Nx4x3x2:-1.25..1.25/0.03125 mode=2 padding=2 units=1
RoiAlign
  2xMx8x3 2x4:=0,1,4,5,2,0,7,3 =1,0 height=2 width=3 samples=2
  2x8x8x3 2x4:=0,2,8,10,4,0,14,6 =0,1 height=2 width=2 scale=0.5 half_pixel=0 largest=1
PoolND
  Nx3xM kernel=3 strides=2 pads=1,0
  Nx2x4x5x6 kernel=2,2,3 strides=2,2,2 ceil=1 column_major=1
  Nx3xMx5 kernel=2,2 kind=1 pad_mode=0 same_lower=1 count_pads=1
  Nx3xM kernel=2 dilations=2 kind=2 power=3
Col2Im
  Nx8x12 =4,5 =2,2
  Nx4x9 =5,5 =2,2 strides=2,1 dilations=1,2 pads=1,0,0,0
Fourier
  Nx8x2 =1
  NxMx1 =1 =8 onesided=1
  Nx6x2 =1 inverse=1
Determinant
  Mx2x2
  NxMx3x3
NonMaxSuppression
  Nx9x4:0..4/0.25 Nx2x9:0..1 =3 FLOAT32:=0.33 FLOAT32:=0.25
  1x9x4:1..4/0.25 1x1x9:0..1 =9 FLOAT32:=0.33 centered=1
Recurrence
  MxNx1x4 1x4x4:-0.5..0.5 1x4 1xNx4:-1..1 1xNx4 activations=1 alphas=0 betas=0
  MxNx1x6 1x2x6:-1..1 1x6 1xNx2:-1..1 1xNx2 cell=1 activations=2,1 alphas=0,0 betas=0,0 linear_before_reset=1 reverse=1
  MxNx1x8 1x2x8:-1..1 1x8 1xNx2:-1..1 1xNx2 cell=2 activations=2,1,1 alphas=0,0,0 betas=0,0,0 clip=2 input_forget=1
LinearAttention
  Nx3x2x1x4:-1..1 Nx3x2x4:-1..1 Nx3x2x5 Nx2x4x5
  Nx3x2x2x4:-1..1 Nx3x2x4:-1..1 Nx3x2x5 Nx2x4x5 Nx3x2x4:0..1 Nx3x2:0..1

If
  BOOL:=1 FLOAT32:NxM ->FLOAT32 for=FLOAT32
  BOOL:=0 FLOAT32:Nx3 ->FLOAT32 for=FLOAT32
Loop
  INT64:():=3 BOOL:():=1 FLOAT32:NxM ->BOOL ->FLOAT32 for=FLOAT32
  INT64:():=2 BOOL:():=0 FLOAT32:Nx3 ->BOOL ->FLOAT32 for=FLOAT32
)";
}

}  // namespace nnrt::cli::suite
