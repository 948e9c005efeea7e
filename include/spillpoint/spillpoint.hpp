#pragma once

#include "spillpoint/profile.hpp"
#include "spillpoint/terrain.hpp"
