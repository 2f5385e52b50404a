// The module nnrt._native. The package beside it is the public interface, and
// passes only indices and type codes that it got from here.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "frameworks/runtime/devices.h"
#include "graph/metadata.h"
#include "ops/registry.h"
#include "python/native/draft.h"
#include "python/native/interrupt.h"
#include "python/native/language.h"
#include "python/native/session.h"
#include "python/native/stand_in.h"
#include "python/native/stream.h"

namespace nnrt::python {

namespace {

using nb::literals::operator""_a;

template <typename Specs>
auto ToVector(const Specs& specs) {
  return std::vector(specs.begin(), specs.end());
}

std::vector<int> CodesIn(TypeSet types) {
  std::vector<int> codes;
  for (int code = 1; code < kDataTypeCount; ++code) {
    if (types.Has(static_cast<DataType>(code))) codes.push_back(code);
  }
  return codes;
}

void BindSignatures(nb::module_& module) {
  nb::class_<InputSpec>(module, "InputSpec")
      .def_ro("name", &InputSpec::name)
      .def_ro("type_of", &InputSpec::type_of)
      .def_prop_ro("types",
                   [](const InputSpec& spec) { return CodesIn(spec.types); })
      .def_prop_ro(
          "optional",
          [](const InputSpec& spec) { return spec.arity == Arity::kOptional; })
      .def_prop_ro("repeated", [](const InputSpec& spec) {
        return spec.arity == Arity::kRepeated;
      });
  nb::class_<OutputSpec>(module, "OutputSpec")
      .def_ro("name", &OutputSpec::name)
      .def_ro("type_of", &OutputSpec::type_of)
      .def_prop_ro("repeated", [](const OutputSpec& spec) {
        return spec.arity == Arity::kRepeated;
      });
  nb::class_<ParamSpec>(module, "ParamSpec")
      .def_ro("name", &ParamSpec::name)
      .def_prop_ro("is_float",
                   [](const ParamSpec& spec) { return IsFloat(spec.type); });
  nb::class_<Signature>(module, "Signature")
      .def_ro("type", &Signature::type)
      .def_ro("name", &Signature::name)
      .def_ro("summary", &Signature::summary)
      .def_ro("subgraphs", &Signature::subgraphs)
      .def_prop_ro(
          "inputs", [](const Signature& op) { return ToVector(op.inputs); },
          nb::rv_policy::move)
      .def_prop_ro(
          "outputs", [](const Signature& op) { return ToVector(op.outputs); },
          nb::rv_policy::move)
      .def_prop_ro(
          "params", [](const Signature& op) { return ToVector(op.params); },
          nb::rv_policy::move);
  module.def(
      "signatures", [] { return ToVector(AllSignatures()); },
      nb::rv_policy::reference);
  module.def("type_names", [] {
    std::vector<std::string> names(kDataTypeCount);
    for (int code = 0; code < kDataTypeCount; ++code) {
      names[code] = Name(static_cast<DataType>(code));
    }
    return names;
  });
}

void BindDraft(nb::module_& module) {
  nb::class_<Draft>(module, "Draft")
      .def(nb::init<>())
      .def("add_input", &Draft::AddInput, "name"_a, "type"_a, "dims"_a,
           "entries"_a.none())
      .def("add_constant", &Draft::AddConstant, "array"_a, "entries"_a.none())
      .def("add_node", &Draft::AddNode, "type"_a, "inputs"_a, "params"_a,
           "results"_a, "name"_a)
      .def("add_output", &Draft::AddOutput, "index"_a, "name"_a)
      .def("describe", &Draft::DescribeTensor, "index"_a)
      .def("export", &Draft::Export)
      .def("save", &Draft::Save, "path"_a);
}

void BindSession(nb::module_& module) {
  nb::class_<Session>(module, "Session")
      .def(nb::init<const nb::bytes&, bool, const std::optional<std::string>&,
                    bool, const nb::bytes&,
                    const std::vector<std::tuple<std::string, nb::bytes>>&>(),
           "model"_a, "is_path"_a, "device"_a.none(), "float16"_a,
           "cache_directory"_a, "configs"_a)
      .def_prop_ro("device", &Session::device)
      .def("inputs", &Session::Inputs)
      .def("outputs", &Session::Outputs)
      .def("metadata", &Session::CopyMetadata)
      .def("placement", &Session::PlacedNodes)
      .def("run", &Session::Run, "values"_a, "check"_a.none())
      .def("start_profile", &Session::StartProfile)
      .def("end_profile", &Session::EndProfile)
      .def("export", &Session::Export);
  nb::class_<Stream>(module, "Stream")
      .def(nb::init<const Session&>(), "session"_a)
      .def("keep", &Stream::Keep, "input"_a, "output"_a, "first"_a)
      .def("set", &Stream::Set, "input"_a, "value"_a)
      .def("get", &Stream::Get, "input"_a)
      .def("shape", &Stream::ShapeOf, "input"_a)
      .def("reset", &Stream::Reset)
      .def("cut", &Stream::Cut, "input"_a, "axis"_a, "length"_a)
      .def("run", &Stream::Run, "values"_a, "check"_a.none());
  module.def("set_main_thread", SetMainThread, "ident"_a);
}

template <auto kText>
nb::bytes TextOf(const Metadata& metadata) {
  return ToBytes(metadata.*kText);
}

void BindMetadata(nb::module_& module) {
  nb::class_<Metadata::Axis>(module, "Axis")
      .def_ro("extent", &Metadata::Axis::extent)
      .def_prop_ro("name", [](const Metadata::Axis& axis) {
        return ToBytes(axis.name);
      });
  nb::class_<Metadata>(module, "Metadata")
      .def_prop_ro("producer", TextOf<&Metadata::producer>)
      .def_prop_ro("domain", TextOf<&Metadata::domain>)
      .def_prop_ro("description", TextOf<&Metadata::description>)
      .def_prop_ro("graph_name", TextOf<&Metadata::graph_name>)
      .def_prop_ro("graph_description", TextOf<&Metadata::graph_description>)
      .def_ro("version", &Metadata::version)
      .def_ro("inputs", &Metadata::inputs)
      .def_ro("outputs", &Metadata::outputs)
      .def_prop_ro(
          "initializers",
          [](const Metadata& metadata) {
            std::vector<std::tuple<nb::bytes, int, Metadata::Axes>> all;
            for (const auto& [name, type, axes] : metadata.initializers) {
              all.emplace_back(ToBytes(name), static_cast<int>(type), axes);
            }
            return all;
          })
      .def_prop_ro("properties", [](const Metadata& metadata) {
        std::vector<std::pair<nb::bytes, nb::bytes>> pairs;
        for (const auto& [key, value] : metadata.properties) {
          pairs.emplace_back(ToBytes(key), ToBytes(value));
        }
        return pairs;
      });
}

// The short name, the full name, the OH_NN_DeviceType and the description.
std::vector<std::tuple<std::string, std::string, int, std::string>>
ListDevices() {
  std::vector<std::tuple<std::string, std::string, int, std::string>> devices;
  Check(WithoutGil([&] {
    for (const RegisteredDevice& device : Devices().listed()) {
      const DeviceInfo& info = device.info;
      devices.emplace_back(Printable(info.short_name), Printable(info.name),
                           info.type, Printable(info.description));
    }
    return absl::OkStatus();
  }));
  return devices;
}

void Bind(nb::module_& module) {
  // A daemon thread may hold a session to the end.
  nb::set_leak_warnings(false);
  module.def("version", [] { return NNRT_VERSION; });
  module.def("devices", ListDevices);
  BindSignatures(module);
  BindDraft(module);
  BindMetadata(module);
  BindSession(module);
  BindLanguage(module);
  module.def("stand_in", MakeStandIn, "model"_a, "is_path"_a, "mark"_a);
}

}  // namespace

}  // namespace nnrt::python

NB_MODULE(_native, module) { nnrt::python::Bind(module); }
