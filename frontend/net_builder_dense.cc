// NetBuilder's ops on matrices and images.
#include "cinn/frontend/net_builder.h"

namespace cinn {

// Linear algebra.

Variable NetBuilder::Matmul(const Variable& x, const Variable& y, bool transpose_x,
                            bool transpose_y, double alpha) {
  return Record("matmul", {x, y},
                {{"transpose_x", transpose_x}, {"transpose_y", transpose_y}, {"alpha", alpha}});
}

Variable NetBuilder::Mul(const Variable& x, const Variable& y, int64_t x_num_col_dims,
                         int64_t y_num_col_dims, bool is_infer) {
  return Record("mul", {x, y},
                {{"x_num_col_dims", x_num_col_dims},
                 {"y_num_col_dims", y_num_col_dims},
                 {"is_infer", is_infer}});
}

Variable NetBuilder::Cholesky(const Variable& x, bool upper) {
  return Record("cholesky", {x}, {{"upper", upper}});
}

Variable NetBuilder::TriangularSolve(const Variable& input1, const Variable& input2, bool left_side,
                                     bool upper, bool transpose_a, bool unit_diagonal) {
  return Record("triangular_solve", {input1, input2},
                {{"left_side", left_side},
                 {"upper", upper},
                 {"transpose_a", transpose_a},
                 {"unit_diagonal", unit_diagonal}});
}

// Convolution, pooling and resizing.

Variable NetBuilder::Conv2d(const Variable& x, const Variable& w,
                            const std::vector<int64_t>& strides,
                            const std::vector<int64_t>& paddings,
                            const std::vector<int64_t>& dilations, int64_t groups,
                            const std::string& data_format, const std::string& padding_algorithm) {
  return Record("conv2d", {x, w},
                {{"strides", strides},
                 {"paddings", paddings},
                 {"dilations", dilations},
                 {"groups", groups},
                 {"data_format", data_format},
                 {"padding_algorithm", padding_algorithm}});
}

Variable NetBuilder::DepthwiseConv2d(const Variable& x, const Variable& w,
                                     const std::vector<int64_t>& strides,
                                     const std::vector<int64_t>& paddings,
                                     const std::vector<int64_t>& dilations, int64_t groups,
                                     const std::string& data_format,
                                     const std::string& padding_algorithm) {
  return Record("depthwise_conv2d", {x, w},
                {{"strides", strides},
                 {"paddings", paddings},
                 {"dilations", dilations},
                 {"groups", groups},
                 {"data_format", data_format},
                 {"padding_algorithm", padding_algorithm}});
}

Variable NetBuilder::Conv(const Variable& x, const Variable& w, const std::vector<int64_t>& strides,
                          const std::vector<int64_t>& paddings,
                          const std::vector<int64_t>& dilations, int64_t groups,
                          const std::string& conv_type, const std::string& data_format,
                          const std::string& padding_algorithm, const Shape& output_shape) {
  return Record("conv", {x, w},
                {{"strides", strides},
                 {"paddings", paddings},
                 {"dilations", dilations},
                 {"groups", groups},
                 {"conv_type", conv_type},
                 {"data_format", data_format},
                 {"padding_algorithm", padding_algorithm},
                 {"output_shape", output_shape}});
}

Variable NetBuilder::Pool2d(const Variable& x, const std::string& pooling_type,
                            const std::vector<int64_t>& kernel_size,
                            const std::vector<int64_t>& stride, const std::vector<int64_t>& padding,
                            bool ceil_mode, bool exclusive, bool global_pooling,
                            const std::string& data_format, bool adaptive,
                            const std::string& padding_algorithm) {
  return Record("pool2d", {x},
                {{"pooling_type", pooling_type},
                 {"kernel_size", kernel_size},
                 {"stride", stride},
                 {"padding", padding},
                 {"ceil_mode", ceil_mode},
                 {"exclusive", exclusive},
                 {"global_pooling", global_pooling},
                 {"data_format", data_format},
                 {"adaptive", adaptive},
                 {"padding_algorithm", padding_algorithm}});
}

Variable NetBuilder::Pool2dGrad(const Variable& x, const Variable& y, const Variable& dy,
                                const std::string& pooling_type,
                                const std::vector<int64_t>& kernel_size,
                                const std::vector<int64_t>& stride,
                                const std::vector<int64_t>& padding, bool ceil_mode, bool exclusive,
                                bool global_pooling, const std::string& data_format, bool adaptive,
                                const std::string& padding_algorithm) {
  return Record("pool2d_grad", {x, y, dy},
                {{"pooling_type", pooling_type},
                 {"kernel_size", kernel_size},
                 {"stride", stride},
                 {"padding", padding},
                 {"ceil_mode", ceil_mode},
                 {"exclusive", exclusive},
                 {"global_pooling", global_pooling},
                 {"data_format", data_format},
                 {"adaptive", adaptive},
                 {"padding_algorithm", padding_algorithm}});
}

Variable NetBuilder::Resize(const Variable& x, const Shape& out_shape, const std::string& mode) {
  return Record("resize", {x}, {{"out_shape", out_shape}, {"mode", mode}});
}

}  // namespace cinn
