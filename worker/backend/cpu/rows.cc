// Operations that pick whole rows and add them up. Where several rows meet in one, the threads divide the columns.
#include "worker/backend/cpu/loops.h"
#include "worker/backend/cpu/operations.h"

namespace trainyard::backend::cpu {
namespace {

Split columnsOf(const Tensor& tensor) { return {tensor.cols, tensor.rows, kLanes}; }

VECTORISED void multiplySparseRows(const SparseMatrix& matrix, const Tensor& x, const Tensor& bias, const Tensor& out,
                                   Part rows) {
  const auto* starts = matrix.rowStarts.as<std::int32_t>();
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    float* sums = rowOf(out, row);
    std::fill_n(sums, out.cols, 0.0F);
    for (std::int32_t entry = starts[row]; entry < starts[row + 1]; ++entry) {
      const float* values = rowOf(x, matrix.columns.as<std::int32_t>()[entry]);
      const float factor = floats(matrix.values)[entry];
      forEach(out.cols, [=](std::int64_t i) { sums[i] += factor * values[i]; });
    }
    if (bias) addTo(sums, floats(bias), out.cols);
  }
}

VECTORISED void sumColumns(const Tensor& x, const Tensor& sums, Part columns) {
  for (std::int64_t row = 0; row < x.rows; ++row) {
    addTo(floats(sums, columns.begin), rowOf(x, row) + columns.begin, columns.size());
  }
}

std::int32_t indexFor(const Tensor& indices, std::int64_t row) {
  return indices.as<std::int32_t>()[row % indices.size()];
}

VECTORISED void lookUpRows(const Lookup& lookup, Part rows) {
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    std::copy_n(rowOf(lookup.table, indexFor(lookup.indices, row)), lookup.out.cols, rowOf(lookup.out, row));
    if (lookup.addend) addTo(rowOf(lookup.out, row), rowOf(lookup.addend, row), lookup.out.cols);
  }
}

VECTORISED void scatterColumns(const Tensor& indices, const Tensor& dy, const Tensor& dTable, Part columns) {
  for (std::int64_t row = 0; row < dy.rows; ++row) {
    addTo(rowOf(dTable, indexFor(indices, row)) + columns.begin, rowOf(dy, row) + columns.begin, columns.size());
  }
}

}  // namespace

void multiplySparse(const SparseMatrix& matrix, const Tensor& x, const Tensor& bias, const Tensor& out) {
  Split(out.rows, out.cols).run([&](Part rows) { multiplySparseRows(matrix, x, bias, out, rows); });
}

void sumRows(const Tensor& x, const Tensor& sums) {
  columnsOf(x).run([&](Part columns) { sumColumns(x, sums, columns); });
}

void lookUp(const Lookup& lookup) {
  Split(lookup.out.rows, lookup.out.cols).run([&](Part rows) { lookUpRows(lookup, rows); });
}

void lookUpBackward(const Tensor& indices, const Tensor& dy, const Tensor& dTable) {
  columnsOf(dy).run([&](Part columns) { scatterColumns(indices, dy, dTable, columns); });
}

}  // namespace trainyard::backend::cpu
