#include "frameworks/capi/lite_table.h"

const NnrtLiteTable NNRT_PrivateLiteTable = {
    nnrt::lite::OpenSession, nnrt::capi::Report, nnrt::capi::ReportException,
    nnrt::LogMessage};
