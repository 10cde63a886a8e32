#include "cinn/runtime/lru_cache.h"

#include <gtest/gtest.h>

namespace cinn {
namespace {

TEST(LruCacheTest, DropsTheLeastRecentlyUsedEntry) {
  LruCache<int> cache(/*max_entries=*/2, /*max_bytes=*/100);
  cache.Add("a", std::make_shared<int>(1), 1);
  cache.Add("b", std::make_shared<int>(2), 1);
  cache.Find("a");
  cache.Add("c", std::make_shared<int>(3), 1);

  EXPECT_EQ(cache.Find("b"), nullptr);
  ASSERT_NE(cache.Find("a"), nullptr);
  EXPECT_EQ(*cache.Find("a"), 1);
}

TEST(LruCacheTest, BoundsItsBytesButKeepsTheNewestEntry) {
  LruCache<int> cache(/*max_entries=*/10, /*max_bytes=*/100);
  cache.Add("small", std::make_shared<int>(1), 1);
  cache.Add("large", std::make_shared<int>(2), 101);

  EXPECT_EQ(cache.Find("small"), nullptr);
  EXPECT_NE(cache.Find("large"), nullptr);
}

}  // namespace
}  // namespace cinn
