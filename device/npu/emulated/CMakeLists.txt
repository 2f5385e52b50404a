# The linker takes from nnrt_internal only what the CPU device needs.
nnrt_add_driver(npu_emulated ON_REQUEST)
nnrt_add_sources(npu_emulated device/npu/emulated)
target_link_libraries(npu_emulated PRIVATE nnrt_internal)
