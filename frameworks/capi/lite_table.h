// All that libmindspore_lite_ndk.so needs of the core library besides its
// public functions. The table is private to the two.
#ifndef NNRT_FRAMEWORKS_CAPI_LITE_TABLE_H_
#define NNRT_FRAMEWORKS_CAPI_LITE_TABLE_H_

#include "device/hal/log.h"
#include "frameworks/capi/boundary.h"
#include "frameworks/lite/session.h"

struct NnrtLiteTable {
  decltype(&nnrt::lite::OpenSession) open_session;
  decltype(&nnrt::capi::Report) report;
  decltype(&nnrt::capi::ReportException) report_exception;
  decltype(&nnrt::LogMessage) log;
};

extern "C"
    [[gnu::visibility("default")]] const NnrtLiteTable NNRT_PrivateLiteTable;

#endif  // NNRT_FRAMEWORKS_CAPI_LITE_TABLE_H_
