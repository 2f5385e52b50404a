#include "frameworks/runtime/nnrt_format.h"

#include <cstring>
#include <functional>

#include "frameworks/runtime/digest.h"
#include "frameworks/runtime/model_file.h"
#include "graph/file.h"
#include "interfaces/proto/model_file.pb.h"
#include "ops/extension_types.h"
#include "ops/registry.h"
#include "test/unittest/frameworks/capi/app.h"
#include "test/unittest/status_matchers.h"

namespace nnrt {

namespace {

using ::testing::ElementsAre;

// relu(x * [[1, 2], [3, 4]] transposed + [1, -100]), with x of shape [?, 2].
constexpr char kFormat1File[] = NNRT_TEST_DATA "/format1.nnrt";

std::string BytesOf(const FileImage& image) {
  std::string bytes(image.size(), '\0');
  image.CopyTo(bytes.data());
  return bytes;
}

Buffer BufferOf(const std::string& bytes) {
  return *Buffer::CopyOf(bytes.data(), bytes.size());
}

Graph RoundTrip(const Graph& graph) {
  return LoadModel(BufferOf(BytesOf(*Encode({.graph = graph})))).value();
}

TEST(NnrtFormatTest, FileOfFormat1Computes) {
  const app::Executor executor = app::MakeExecutor(app::Compilation(
      OH_NNCompilation_ConstructWithOfflineModelFile(kFormat1File)));
  const app::Tensor result = app::MakeTensor({2, 2});
  EXPECT_OK(app::RunSync(executor, {app::MakeTensor({2, 2}, {1, 1, 10, 20})},
                         {result}));
  EXPECT_THAT(app::ValuesOf(result), ElementsAre(4, 0, 51, 10));
}

TEST(NnrtFormatTest, ConstantsStayInTheMappedFile) {
  const Buffer file = *ReadFile(kFormat1File);
  const Buffer weights = LoadModel(file)->tensors[1].data;
  EXPECT_GT(weights.data(), file.data());
  EXPECT_LT(weights.data(), file.data() + file.size());
  EXPECT_EQ(reinterpret_cast<uintptr_t>(weights.data()) % kAlignment, 0);
}

TEST(NnrtFormatTest, KeepsTensorsNamesAndSubgraphs) {
  const Tensor constant = {.name = "\xff\n",
                           .type = DataType::kInt8,
                           .shape = {3},
                           .data = BufferOf("abc"),
                           .quantization = std::make_shared<Quantization>(
                               Quantization{{0.1, 0.2, 0.3}, {-1, 0, 1}}),
                           .format = OH_NN_FORMAT_NCHW};
  const Tensor empty = {
      .type = DataType::kBool, .shape = {0}, .data = BufferOf("")};
  const Graph branch = {.tensors = {constant}, .outputs = {0}};
  const Graph graph = RoundTrip(
      {.tensors =
           {constant, empty, {}, {.shape = {kDynamic, 2}}, {.shape = {}}},
       .nodes = {{.op = CreateBuilder(kOpIf),
                  .inputs = {1, kNoTensor, 3},
                  .outputs = {2},
                  .index = 7,
                  .name = "choice",
                  .subgraphs = {branch, branch},
                  .captures = 1}},
       .inputs = {3},
       .outputs = {2, 0},
       .output_names = {"first", "second"}});
  const Tensor& read = graph.tensors[0];
  EXPECT_EQ(read.name, constant.name);
  EXPECT_EQ(read.View().Ints(), (Dims{'a', 'b', 'c'}));
  EXPECT_EQ(*read.quantization, *constant.quantization);
  EXPECT_EQ(read.format, OH_NN_FORMAT_NCHW);
  EXPECT_TRUE(graph.tensors[1].is_constant());
  EXPECT_FALSE(graph.tensors[2].is_constant());
  EXPECT_EQ(graph.tensors[2].shape.ToString(), "[...]");
  EXPECT_EQ(graph.tensors[3].shape.ToString(), "[?, 2]");
  EXPECT_EQ(graph.tensors[4].shape.ToString(), "[]");
  const Node& node = graph.nodes.at(0);
  EXPECT_EQ(node.Label(), "If (node 7 \"choice\")");
  EXPECT_THAT(node.inputs, ElementsAre(1, kNoTensor, 3));
  EXPECT_EQ(node.captures, 1);
  EXPECT_EQ(node.subgraphs.at(1).tensors.at(0).data.data(), read.data.data());
  EXPECT_THAT(graph.inputs, ElementsAre(3));
  EXPECT_THAT(graph.outputs, ElementsAre(2, 0));
  EXPECT_THAT(graph.output_names, ElementsAre("first", "second"));
}

// A valid value that differs from `usual`, if there is one.
Attribute Unusual(const ParamSpec& param, const Attribute& usual) {
  if (param.max_value == 0) return usual;
  const size_t count = param.count > 1 ? param.count : 1;
  if (IsFloat(param.type)) return {.floats = std::vector(count, 0.375F)};
  return {.ints = std::vector<int64_t>(
              count, !usual.ints.empty() && usual.ints[0] == 1 ? 0 : 1)};
}

TEST(NnrtFormatTest, KeepsEachAttributeOfEachOperator) {
  for (const Signature* signature : AllSignatures()) {
    for (const ParamSpec& changed : signature->params) {
      const std::shared_ptr<OpBuilder> builder = CreateBuilder(signature->type);
      ASSERT_THAT(
          builder->SetAttribute(
              changed, Unusual(changed, builder->GetAttribute(changed))),
          IsOk());
      const Graph graph =
          RoundTrip({.tensors = {{}}, .nodes = {{builder}}, .outputs = {0}});
      for (const ParamSpec& param : signature->params) {
        EXPECT_EQ(BuilderOf(graph.nodes[0]).GetAttribute(param),
                  builder->GetAttribute(param))
            << signature->name << " " << param.name;
      }
    }
  }
}

TEST(NnrtFormatTest, RefusesEveryCutAndEveryFlippedByte) {
  const std::string good = app::ReadFile(kFormat1File);
  ASSERT_THAT(LoadModel(BufferOf(good)), IsOk());
  for (size_t i = 1; i < good.size(); ++i) {
    EXPECT_THAT(LoadModel(BufferOf(good.substr(0, i))), FailsWith("cut short"));
  }
  for (size_t i = 0; i < good.size(); ++i) {
    std::string flipped = good;
    flipped[i] ^= 0x10;
    EXPECT_FALSE(LoadModel(BufferOf(flipped)).ok()) << i;
  }
  EXPECT_THAT(LoadModel(BufferOf(good + " ")), FailsWith("too long"));
}

TEST(NnrtFormatTest, DistrustsTheHeaderOfAFileWithARightChecksum) {
  const auto load_with = [](size_t offset, uint64_t value) {
    std::string bytes = app::ReadFile(kFormat1File);
    bytes.resize(bytes.size() - kDigestSize);
    std::memcpy(&bytes[offset], &value, sizeof value);
    return LoadModel(BufferOf(bytes + Digest({BufferOf(bytes)})));
  };
  EXPECT_THAT(load_with(8, 2), FailsWith("it has format 2"));
  EXPECT_THAT(load_with(24, 1 << 20), FailsWith("runs past its end"));
  EXPECT_THAT(load_with(24, -32), FailsWith("runs past its end"));
  EXPECT_THAT(load_with(32, -1), FailsWith("malformed"));
}

// Loads the file of format 1 with its metadata changed and its checksum right.
absl::StatusOr<Graph> LoadChanged(
    const std::function<void(format::Graph&)>& change) {
  const Buffer metadata = Container::Open(*ReadFile(kFormat1File))->metadata();
  format::File file;
  EXPECT_TRUE(
      file.ParseFromArray(metadata.data(), static_cast<int>(metadata.size())));
  change(*file.mutable_graph());
  ContainerWriter writer;
  writer.AddData(BufferOf(std::string(1024, '\0')));
  return LoadModel(BufferOf(BytesOf(writer.Finish(file.SerializeAsString()))));
}

#define EXPECT_REFUSED(change, cause)                                  \
  EXPECT_THAT(LoadChanged([](format::Graph& graph) { graph.change; }), \
              FailsWith(cause))

TEST(NnrtFormatTest, DistrustsSizesAndIndices) {
  EXPECT_THAT(LoadChanged([](format::Graph&) {}), IsOk());
  EXPECT_REFUSED(mutable_tensors(1)->set_type(13), "tensor 1: 13 is not an");
  EXPECT_REFUSED(mutable_tensors(1)->set_format(4), "not an OH_NN_Format");
  EXPECT_REFUSED(mutable_tensors(1)->add_dims(2), "do not fit");
  EXPECT_REFUSED(mutable_tensors(1)->add_dims((int64_t{1} << 60) + 1),
                 "do not fit");
  EXPECT_REFUSED(mutable_tensors(1)->add_scales(1), "as many zero points");
  EXPECT_REFUSED(mutable_tensors(1)->mutable_data()->set_offset(4),
                 "not an aligned part");
  EXPECT_REFUSED(mutable_tensors(1)->mutable_data()->set_offset(-64),
                 "not an aligned part");
  EXPECT_REFUSED(mutable_tensors(1)->mutable_data()->set_size(-1),
                 "not an aligned part");
  EXPECT_REFUSED(mutable_nodes(0)->set_type(999), "no operator 999");
  EXPECT_REFUSED(mutable_nodes(0)->add_attributes()->set_name("new"),
                 "no attribute \"new\"");
  EXPECT_REFUSED(mutable_nodes(0)->add_inputs(-2), "no tensor -2");
  EXPECT_REFUSED(mutable_nodes(0)->add_outputs(-1), "no tensor -1");
  EXPECT_REFUSED(mutable_nodes(0)->set_captures(3), "captures");
  EXPECT_REFUSED(add_inputs(99), "no tensor 99");
  EXPECT_REFUSED(clear_outputs(), "holds no model");
  EXPECT_THAT(LoadChanged([](format::Graph& graph) {
                graph.add_output_names("one");
                graph.add_output_names("too many");
              }),
              FailsWith("output names"));
  EXPECT_THAT(LoadChanged([](format::Graph& graph) {
                format::Graph* inner = &graph;
                for (int i = 0; i < 33; ++i) {
                  format::Node* node = inner->add_nodes();
                  node->set_type(kOpIf);
                  inner = node->add_subgraphs();
                }
              }),
              FailsWith("nest deeper"));
}

}  // namespace
}  // namespace nnrt
