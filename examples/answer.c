// Asks a language model one question, and prints the answer as it comes.
// Usage: example_answer MODEL QUESTION
#include <stdio.h>
#include <stdlib.h>

#include "nnrt/language.h"

static bool Print(void* stream, const NNRT_Piece* piece) {
  fwrite(piece->text, 1, piece->length, stream);
  return fflush(stream) == 0;
}

static bool Answer(const NNRT_LanguageModel* model, const char* question) {
  const NNRT_Message message = {"user", question};
  size_t count = 0;
  if (NNRT_TokenizeChat(model, &message, 1, NULL, 0, &count) != OH_NN_SUCCESS) {
    return false;
  }
  int32_t* prompt = malloc(count * sizeof *prompt);
  NNRT_Sequence* sequence = NNRT_CreateSequence(model);
  NNRT_Sampling sampling = NNRT_DEFAULT_SAMPLING;
  sampling.temperature = 0;
  sampling.max_tokens = 200;
  const bool answered = sequence != NULL &&
                        NNRT_TokenizeChat(model, &message, 1, prompt, count,
                                          &count) == OH_NN_SUCCESS &&
                        NNRT_Generate(sequence, prompt, count, &sampling, Print,
                                      stdout, NULL) == OH_NN_SUCCESS;
  NNRT_DestroySequence(&sequence);
  free(prompt);
  return answered;
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "Usage: %s MODEL QUESTION\n", argv[0]);
    return 2;
  }
  NNRT_LanguageModel* model = NNRT_OpenLanguageModel(argv[1], NULL);
  const bool answered = model != NULL && Answer(model, argv[2]);
  NNRT_CloseLanguageModel(&model);
  if (!answered) {
    fprintf(stderr, "%s\n", NNRT_GetLastError());
    return 1;
  }
  puts("");
  return 0;
}
