// Deuteron for C++17: objects release themselves, and failures are exceptions. docs/c.md is the guide.
#ifndef DEUTERON_HPP
#define DEUTERON_HPP

#include "deuteron/array.hpp"
#include "deuteron/device.hpp"
#include "deuteron/factors.hpp"
#include "deuteron/matrix.hpp"
#include "deuteron/physics.hpp"
#include "deuteron/program.hpp"
#include "deuteron/tally.hpp"

#endif
