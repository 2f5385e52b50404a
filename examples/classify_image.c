// Classifies an image through MindSpore Lite's API, OH_AI_*:
//
//   classify_image MODEL IMAGE
//
// The model takes one float32 image with values from 0 to 1, channels first or
// last, and gives scores. IMAGE is a binary PGM or PPM file of the model's
// size, with no comments in its header.
// An accelerator runs the model if one is listed, and otherwise the CPU.
#include <stdio.h>
#include <stdlib.h>

#include "mindspore/model.h"
#include "nnrt/extensions.h"

#define CHECK(call) \
  if ((call) != OH_AI_STATUS_SUCCESS) Fail(NNRT_GetLastError())

_Noreturn static void Fail(const char* cause) {
  fprintf(stderr, "classify_image: %s\n", cause);
  exit(EXIT_FAILURE);
}

static OH_AI_ModelHandle Load(const char* path) {
  OH_AI_ContextHandle context = OH_AI_ContextCreate();
  OH_AI_DeviceInfoHandle device =
      OH_AI_CreateNNRTDeviceInfoByType(OH_AI_NNRTDEVICE_ACCELERATOR);
  if (device == NULL) device = OH_AI_DeviceInfoCreate(OH_AI_DEVICETYPE_CPU);
  OH_AI_ContextAddDeviceInfo(context, device);
  OH_AI_ModelHandle model = OH_AI_ModelCreate();
  // The context and its device go with the model from here on.
  CHECK(OH_AI_ModelBuildFromFile(model, path, OH_AI_MODELTYPE_MINDIR, context));
  return model;
}

// Resizes the model for the one image, and fills its input.
static void Feed(OH_AI_ModelHandle model, FILE* image) {
  int kind = 0;
  int width = 0;
  int height = 0;
  int white = 0;
  if (fscanf(image, "P%1d %5d %5d %5d", &kind, &width, &height, &white) != 4 ||
      (kind != 5 && kind != 6) || white != 255 || fgetc(image) == EOF) {
    Fail("the image must be a binary PGM or PPM file of 8 bits");
  }
  const int channels = kind == 5 ? 1 : 3;

  OH_AI_TensorHandleArray inputs = OH_AI_ModelGetInputs(model);
  OH_AI_TensorHandle input =
      inputs.handle_num == 1 ? inputs.handle_list[0] : NULL;
  size_t rank = 0;
  const int64_t* declared = OH_AI_TensorGetShape(input, &rank);
  if (rank != 4 ||
      OH_AI_TensorGetDataType(input) != OH_AI_DATATYPE_NUMBERTYPE_FLOAT32) {
    Fail("the model must take one float32 image");
  }
  const bool channels_last = declared[3] == channels;
  OH_AI_ShapeInfo shape = {4, {1, channels, height, width}};
  if (channels_last) shape = (OH_AI_ShapeInfo){4, {1, height, width, channels}};
  CHECK(OH_AI_ModelResize(model, inputs, &shape, 1));

  float* values = OH_AI_TensorGetMutableData(input);
  if (values == NULL) Fail("the image is empty or too large");
  const int64_t pixels = (int64_t)width * height;
  for (int64_t i = 0; i < pixels * channels; ++i) {
    const int byte = fgetc(image);
    if (byte == EOF) Fail("the image is cut short");
    values[channels_last ? i : i % channels * pixels + i / channels] =
        (float)byte / 255;
  }
}

int main(int argc, char** argv) {
  if (argc != 3) Fail("expected MODEL IMAGE");
  OH_AI_ModelHandle model = Load(argv[1]);
  FILE* image = fopen(argv[2], "rb");
  if (image == NULL) Fail("cannot open the image");
  Feed(model, image);
  fclose(image);

  OH_AI_TensorHandleArray outputs = {0, NULL};
  CHECK(OH_AI_ModelPredict(model, OH_AI_ModelGetInputs(model), &outputs, NULL,
                           NULL));
  OH_AI_TensorHandle output = outputs.handle_list[0];
  const int64_t count = OH_AI_TensorGetElementNum(output);
  if (count == 0 ||
      OH_AI_TensorGetDataType(output) != OH_AI_DATATYPE_NUMBERTYPE_FLOAT32) {
    Fail("the model must give float32 scores");
  }
  const float* scores = OH_AI_TensorGetData(output);
  int64_t best = 0;
  for (int64_t i = 1; i < count; ++i) {
    if (scores[i] > scores[best]) best = i;
  }
  printf("class %lld, score %g\n", (long long)best, scores[best]);
  OH_AI_ModelDestroy(&model);
  return EXIT_SUCCESS;
}
