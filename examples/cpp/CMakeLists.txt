# A project of its own, built against an installed cinn:
#   cmake -S examples/cpp -B build-example -DCMAKE_PREFIX_PATH=<where cinn is installed>
#   cmake --build build-example && build-example/rms_norm
cmake_minimum_required(VERSION 3.25)
project(cinn_example LANGUAGES CXX)

find_package(cinn 0.1 REQUIRED)

add_executable(rms_norm rms_norm.cc)
target_link_libraries(rms_norm PRIVATE cinn::cinn)

add_executable(run_saved run_saved.cc)
target_link_libraries(run_saved PRIVATE cinn::cinn)
