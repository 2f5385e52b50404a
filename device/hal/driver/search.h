// Where drivers and their host are.
#ifndef NNRT_DEVICE_HAL_DRIVER_SEARCH_H_
#define NNRT_DEVICE_HAL_DRIVER_SEARCH_H_

#include <filesystem>
#include <vector>

namespace nnrt::driver {

inline constexpr char kHostName[] = "nnrt-driver-host";

// lib/nnrt of the tree that holds this code, be it in a library or a program.
// Empty if there is none.
std::filesystem::path PrivateFolder();

// The libraries in NNRT_DRIVER_PATH's folders and then in the driver folder, by
// name within each. The paths are absolute.
std::vector<std::filesystem::path> FindDriverFiles();

// False if the driver's .hardware file says that it has no device to list on
// this machine, so that nobody need start it to ask.
bool MayListDevices(const std::filesystem::path& driver);

}  // namespace nnrt::driver

#endif  // NNRT_DEVICE_HAL_DRIVER_SEARCH_H_
