// Each parameter that can change a result has a sample in which it does.
#include "tools/nnrt/check/suite/sample.h"

namespace nnrt::cli::suite {

absl::string_view StandardSamples() {
  return R"(
Abs Neg Square Relu Relu6 HSwish HardSigmoid Sigmoid Swish Tanh Erf Gelu
  NxMx3x5:-8..8
  67:-8..8
  Nx1:-2..2
Gelu
  NxMx16 approximate=1
Sin Cos Exp
  NxMx3x5
  67
Exp
  NxM:-2..2 base=3
  NxM:-2..2 scale=0.5 shift=-1.25
  NxM:-2..2 base=0.5 scale=-1.5 shift=0.75
Log Sqrt Rsqrt Reciprocal
  NxMx3x5:0.25..8
  67:1..200
Ceil Floor Round
  NxMx3x5
  67:-8..8/0.25
Clip
  NxMx3x5 min=1 max=3
  67 min=-2 max=1 for=signed
  NxM min=-0.75 max=2.5 for=reals
LeakyRelu
  NxMx3x5 slope=0.125
  67 slope=1.5
  NxM
LogicalNot
  NxMx5:-1..1/1
  67:-2..2/1

Add Sub Mul Maximum Minimum SquaredDifference
  NxMx3x5 NxMx3x5
  NxMx5 5
  Nx1x5 3x1
  1 NxM
Add Sub Mul
  NxMx5:-8..8 NxMx5 activation=1 for=signed
  NxMx5:-8..8 5 activation=2 for=signed
Div Mod
  NxMx3x5:-20..20 NxMx3x5:0.5..4
  NxMx5:-20..20 5:-4..-0.5 for=signed
  Nx1x5:-20..20 3x1:0.5..4
  1:7..20 NxM:0.5..4
Div
  NxMx5:-20..20 NxMx5:0.5..4 activation=1
  NxMx5:-20..20 5:0.5..2 activation=2
Eltwise
  NxMx5 NxMx5 mode=0
  NxMx5 NxMx5 mode=1
  NxMx5 5 mode=2
Pow
  NxMx5:0.5..3 NxMx5:0..3
  NxMx5 =2
  NxM:0.5..3 7x1x1:-2..2 for=reals
  NxMx5:0.5..3 =3 scale=0.5 shift=0.25 for=reals
Equal NotEqual Greater GreaterEqual Less LessEqual LogicalAnd LogicalOr
  NxMx5:-1..1/0.5 NxMx5:-1..1/0.5
  NxMx5:-1..1/1 5:-1..1/1
  Nx1x5:-2..2/1 3x1:-2..2/1
Where Select
  NxMx5 NxMx5 NxMx5
  6 6x3x5 6x3x5
  1 NxM NxM entries=own
Where
  Nx1x5 Nx3x1 5
PRelu
  NxMx3x5 5:-1..1
  NxM 1:0.125..0.5
  Nx3x4 3x1:-1..1
BiasAdd
  NxMx3x5 5
  Nx3x4 3x4
Scale
  NxMx3x5 5 5
  Nx4x4x4 4 4 axis=1
  Nx3x4x3 3x4 3x4 axis=-3 activation=1
  NxMx5 5 5 activation=2

Cast
  NxMx5 INT32:CONSTANT:=11 ->FLOAT32
  NxM INT32:CONSTANT:=10 ->FLOAT16
  NxM INT32:CONSTANT:=12 ->FLOAT64
  NxM:-1..1/0.5 INT32:CONSTANT:=1 ->BOOL
  NxM:-100..100 INT32:CONSTANT:=2 ->INT8
  NxM:-100..100 INT32:CONSTANT:=3 ->INT16
  NxM:-100..100 INT32:CONSTANT:=4 ->INT32
  NxM:-100..100 INT32:CONSTANT:=5 ->INT64
  NxM:0..100 INT32:CONSTANT:=6 ->UINT8
  NxM:0..100 INT32:CONSTANT:=7 ->UINT16
  NxM:0..100 INT32:CONSTANT:=8 ->UINT32
  NxM:0..100 INT32:CONSTANT:=9 ->UINT64
QuantDTypeCast
  NxMx5 ->FLOAT32 source_type=0 target_type=0
  NxMx5 ->QINT8 source_type=0 target_type=0
  67:0..6 ->QUINT8 source_type=0 target_type=0
  4x4cx4 ->FLOAT32 source_type=0 target_type=0 axis=1
  4cx4x4 ->FLOAT16 source_type=0 target_type=0 axis=0

Conv2D
  NxMx8x4 6cx3x3x4:-1..1 6 strides=1,1 dilations=1,1 pad_mode=0
  NxMx9x3 5x3x2x3:-1..1 5 strides=2,1 pad_mode=1 activation=1
  NxMx8x4 6cx3x3x4 6 strides=2,2 pad_mode=0 activation=2
  NxMx9x3 4x2x3x3:-1..1 4 dilations=2,1 pads=1,0,2,1
  NxMx8x6 9cx3x3x2:-1..1 9 groups=3 strides=1,2 pads=0,1,1,0
  NxMx5x19 35cx1x1x19:-1..1 35 pad_mode=2
  1x12x12x16 16x3x3x16:-1..1 16 dilations=1,2 pad_mode=0
DepthwiseConv2DNative
  NxMx8x5 5cx3x3x1 5 strides=1,1 dilations=1,1 pad_mode=0
  NxMx9x19 19x3x2x1 19 strides=2,1 pad_mode=1 activation=1
  NxMx8x3 6cx3x3x1 6 strides=2,2 pad_mode=0 activation=2
  NxMx9x4 4x2x3x1 4 dilations=2,1 pads=1,0,2,1
Conv2DTranspose
  NxMx4x3 5cx3x3x3:-1..1 5 strides=2,2 dilations=1,1 pad_mode=0
  NxMx4x3 4x2x3x3:-1..1 4 strides=1,2 pad_mode=1 activation=1
  NxMx4x3 4cx3x3x3 4 strides=2,3 pads=1,0,2,1 output_pads=1,2 activation=2
  NxMx4x4 6x3x2x2:-1..1 6 groups=2 dilations=2,1 pads=0,1,1,0
AvgPool MaxPool
  NxMx8x3 kernel=2,2 strides=2,2 pad_mode=1 entries=shared
  NxMx8x19 kernel=3,2 strides=2,1 pad_mode=0 activation=1 entries=shared
  NxMx9x3:-8..16 kernel=2,3 strides=1,2 pads=1,0,2,1 activation=2
  NxMx8x3 kernel=2,3 strides=2,2 pads=0,0,0,0 round_mode=1 entries=shared
  NxMx5x3 global=1
FullConnection
  Nx19 7cx19:-1..1 7 has_bias=1
  Nx3x4 5x12 activation=1
  Nx3x4 5cx4 5 has_bias=1 use_axis=1 axis=2 activation=2
  Nx4x4 5x4 5 has_bias=0 use_axis=1 axis=-1
  1x3x4 5x12 5 use_axis=1
MatMul
  NxMx7 7x5c
  Nx3x5 Nx5x4
  Nx5x5 5x5 transpose_a=1 activation=1
  Nx5x5 5cx5 transpose_b=1 activation=2
  Nx1x6x4 3x5x6 transpose_a=1 transpose_b=1
  Mx67 67x35c:-1..1 for=reals
LSTM
  MxNx3 1x16x3:-1..1 1x16x4:-1..1 1x32:-1..1 1xNx4:-1..1 1xNx4 input_size=3 hidden_size=4 layers=1 directions=1
  MxNx3 2x16x3:-1..1 2x16x4:-1..1 2x32:-1..1 2xNx4:-1..1 2xNx4 bidirectional=1 input_size=3 hidden_size=4 layers=1 directions=2
  3x2x5 1x8x5:-1..1 1x8x2:-1..1 1x16 1x2x2:-1..1 1x2x2 has_bias=0 zoneout_cell=0.25 zoneout_hidden=0.5

Softmax LogSoftmax
  NxMx19 axis=-1
  NxMx3x4 axis=1
  5x3:-8..8 axis=0
  Nx67:60..70 axis=1
BatchNorm
  NxMx3x5 5 5 5 5:0.5..4
  Nx19 19 19 19 19:0.25..1 epsilon=0.5
InstanceNorm
  Nx3xMx5 3 3 epsilon=0.00001
  NHWC:Nx4x5x4 4 4 epsilon=2
  Nx3x19 3 3
LayerNorm
  NxMx19 19 19 axis=2 param_axis=2 epsilon=0.00001
  Nx3x5 3x5 3x5 epsilon=2
  Nx67:6..10 67 67
L2Normalize
  NxMx19 axes=2
  Nx3x4x5 axes=1,-1 activation=1
  Nx3:-1..1 axes=1 epsilon=4 activation=2
  3x4
LRN
  NxMx3x9 radius=2 bias=1 alpha=0.25 beta=0.75
  NCHW:Nx5x3x5 radius=1 bias=2 alpha=0.5 beta=0.5
ResizeBilinear
  NxMx4x3 height=10 width=9
  NxMx4x3 height=10 width=7 coordinates=1 entries=shared
  NxMx9x3 height=4 width=14 coordinates=2 entries=shared
  Nx4x8x3 height=12 width=12 preserve_aspect_ratio=1
DetectionPostProcess
  1x12x4:-1..1 1x12x4:0..1 12x4:0.25..1 scale=5,4,10,8 iou_threshold=0.5 score_threshold=0.25 max_detections=4 classes_per_detection=1 classes=3
  1x12x4:-1..1 1x12x3:0..1 12x4:0.25..1 scale=5,5,10,10 iou_threshold=0.3 score_threshold=0.8 max_detections=12 classes_per_detection=2 classes=3
  1x12x4:-1..1 1x12x3:0..1 12x4:0.25..1 scale=5,5,10,10 iou_threshold=0.4 score_threshold=0.125 max_detections=8 classes_per_detection=1 classes=3 regular_nms=1 detections_per_class=2

ReduceSum ReduceMean ReduceMax ReduceMin ReduceL2
  NxMx5 =1
  Nx3x4x5 =1,-2 keep_dims=1
  Nx3x4 =0,2
  Nx3x4 =1 reduce_to_end=1
  Nx3x4 =1 reduce_to_end=1 keep_dims=1 coeff=0.5 for=reals
ReduceProd
  Nx3xM:-2..2 =1
  Nx2x3x5:0.5..2 =1,-2 keep_dims=1
  Nx2x3:0.5..2 =1 reduce_to_end=1
  Nx2x3:0.5..2 =1 reduce_to_end=1 keep_dims=1 coeff=0.5 for=reals
ReduceAll All
  Nx3xM:-1..2/1 =1
  Mx2x2x5:-2..3/1 =1,-2 keep_dims=1
ReduceAll
  Mx2x2 =1 reduce_to_end=1
ArgMax
  NxMx19
  NxMx5 ->INT64 axis=1 keep_dims=1
  Nx9x3 axis=1 top_k=3
  NxMx5 ->same top_k=2 out_max_value=1
TopK
  NxMx19 =3
  Nx9x3 =4 -> ->INT64 axis=1
  Nx19 =5 sorted=0

Reshape
  Nx3x4 =-1,2,6
  NxMx4 =0,-1
  2x3x4 =24 entries=own
Flatten
  NxMx3x4
  Nx3x4x5 axis=3
  Nx3x4 axis=-3
Squeeze
  Nx1xMx1 axes=1
  3x1x4x1
  1x3x1 axes=0,-1
Unsqueeze
  NxM axis=1
  Nx3x4 axis=-1
ExpandDims
  NxM =1
  Nx3x4 =-1
Transpose
  NxMx3x4 =0,3,1,2
  4x4x4 =1,2,0
  Mx19 =1,0 entries=own
Concat
  NxMx3 NxMx5 axis=2
  Nx3x4 2x3x4 1x3x4
  Nx3x4 Nx2x4 Nx1x4 axis=-2 entries=own
Stack
  NxM NxM axis=1
  3x3 3x3 3x3
  Nx4 Nx4 axis=-1 entries=own
Split
  NxMx6 -> -> axis=2 output_count=2
  Nx7x3 -> -> -> axis=1 output_count=3 sizes=2,-1,1
  6x4 -> -> -> output_count=3 entries=own
Unstack
  Nx3xM -> -> -> axis=1
  2x2x2 -> ->
  NxMx2 -> -> axis=-1
Slice
  NxMx5 =0,1,2 =-1,3,2
  Nx6x6 =2,1 =3,-1 axes=2,1
  9 =4 =5 entries=own
StridedSlice
  NxMx9 =0,1,2 =9,5,8 =1,2,3
  Nx6x7 =0,4,-2 =9,1,0 =1,-1,-2
  Nx6x7 =1,2,3 =1,4,5 =1,1,1 begin_mask=3 end_mask=5
  Nx3x4x5 =0,1 =0,4 =1,2 ellipsis_mask=1
  4x5x6 =1,0,2 =3,1,3 =1,1,1 new_axis_mask=2 shrink_axis_mask=4
Crop
  3xMx6x5 INT32:=2,3,4,2 axis=1 offsets=1
  4x5x6 INT32:=2,2,3 offsets=1,2,3
Pad
  NxMx4x3 4x2:=0,0,1,2,2,0,0,0
  Nx3x4 3x2:=1,0,0,2,1,1 value=3
  NxMx4 3x2:=0,0,2,1,1,3 mode=1
  NxMx4 3x2:=0,0,2,1,1,3 mode=2 entries=own
Tile
  Nx3x2 =2,1,3
  3x2 =2,1,2
  Nx3x2 =2,3 axes=2,1
BroadcastTo
  Nx1x4 shape=-1,3,4
  3x1 shape=2,3,5
DepthToSpace
  NHWC:NxMx3x8 block_size=2
  NHWC:Nx2x3x18 block_size=3 mode=1
  NCHW:Nx8x3xM block_size=2
  NCHW:Nx8x3x2 block_size=2 mode=1
SpaceToDepth
  NHWC:Nx4x6x3 block_size=2
  NCHW:Nx2x6x3 block_size=3
SpaceToBatchND
  Nx4x6x3 block_shape=2,3 paddings=0,0,0,0
  Nx5x3x2 block_shape=3,2 paddings=1,0,1,2
BatchToSpaceND
  12xMx3x2 block_shape=2,3 crops=0,0,0,0
  6x3x4x2 block_shape=3,2 crops=1,0,1,2

Gather
  9x5 NxM:0..8 =0
  Nx6x3 =5,0,2,2 =1
  NxMx5 2x2:=-1,0,3,-5 =-1
GatherND
  4x5x3 Nx2:0..3
  Mx3x4 2x1x3:=5,2,3,0,1,0
ScatterND
  3x1:=4,0,2 3x5 =6,5
  Mx2:0..2 M =3,4
SparseToDense
  3x2:=0,1,2,3,1,0 3 =3,4
  Mx2:0..2 1 =3,4
OneHot
  NxM:0..4 =5 1 1
  Nx4:-1..5 =4 =3 =1 axis=1
Fill
  1 =2,3,4
  1 =19
ConstantOfShape
  INT64:=2,3,4 ->same value=3
  INT32:=19 ->same value=1
Range
  FLOAT32:N ->same start=2 limit=19 delta=3
  FLOAT32:N ->same start=9 limit=1 delta=-2
  FLOAT32:N ->same limit=5
Shape Rank
  NxMx3
  N ->INT64
Assert
  BOOL:1:1..1 NxM ->same for=floats
  BOOL:1:1..1 3 ->BOOL
)";
}

}  // namespace nnrt::cli::suite
