// The methods of NetBuilder, in as few files as read well: pybind11 is slow to compile.
//
// Their docstrings are also the op reference in docs/, so they are written in Markdown.
#pragma once

#include "cinn/frontend/net_builder.h"
#include "python/bindings/casters.h"

namespace cinn::python {

using NetBuilderClass = pybind11::class_<NetBuilder>;

void BindElementwiseOps(NetBuilderClass& builder);
// The ops that combine or move elements across positions.
void BindStructuredOps(NetBuilderClass& builder);

}  // namespace cinn::python
