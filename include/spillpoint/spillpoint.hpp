#pragma once

#include "spillpoint/pools.hpp"
#include "spillpoint/profile.hpp"
#include "spillpoint/terrain.hpp"
