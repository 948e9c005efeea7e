#pragma once

namespace spillpoint {

/// What is asked of a ground. `check` works out the fill, and reports whether it changes anything.
enum class Action { fill, carve, check };

}  // namespace spillpoint
