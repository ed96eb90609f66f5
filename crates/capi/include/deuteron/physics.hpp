// Runs of the shell model and of orbits, and their tables.
#ifndef DEUTERON_PHYSICS_HPP
#define DEUTERON_PHYSICS_HPP

#include "device.hpp"

namespace deuteron {

// Named arrays, as the command's JSON has them. Each getter copies one.
class Columns : public Handle {
 public:
  explicit Columns(Handle made) : Handle(std::move(made)) {}

  std::vector<std::string> names() const {
    int64_t count = 0;
    check(deuteron_columns_count(handle_, &count));
    std::vector<std::string> all;
    for (const char* name = nullptr; static_cast<int64_t>(all.size()) < count; all.emplace_back(name))
      check(deuteron_columns_name(handle_, static_cast<int64_t>(all.size()), &name));
    return all;
  }
  // NaN stands for what is undefined.
  std::vector<double> numbers(const std::string& name) const { return copied<double, double>(name, DEUTERON_FLOAT64); }
  std::vector<int64_t> integers(const std::string& name) const { return copied<int64_t, int64_t>(name, DEUTERON_INT64); }
  std::vector<bool> flags(const std::string& name) const { return copied<bool, bool>(name, DEUTERON_BOOL); }
  std::vector<std::string> texts(const std::string& name) const { return copied<std::string, const char*>(name, DEUTERON_STRING); }
  // Of a column with several axes, whose last runs fastest.
  std::vector<int64_t> shape(const std::string& name) const {
    const deuteron_array array = described(name, 0);
    return {array.shape, array.shape + array.rank};
  }

 private:
  deuteron_array described(const std::string& name, int32_t element) const {
    deuteron_array array{};
    check(deuteron_columns_get(handle_, name.c_str(), element, &array));
    return array;
  }
  template <class T, class Held>
  std::vector<T> copied(const std::string& name, int32_t element) const {
    const View<const Held> view(described(name, element));
    return std::vector<T>(view.begin(), view.end());
  }
};

// Levels of a nucleus, with their wave functions.
class Solution : public Handle {
 public:
  // An empty interaction is the built-in schematic force. It throws unless the levels converge.
  static Solution solve(const std::string& nucleus, const std::string& interaction = "",
                        const deuteron_shell_options& options = {}, const deuteron_run& run = {}) {
    return Solution(made(deuteron_shell_solve, nucleus.c_str(), interaction.empty() ? nullptr : interaction.c_str(), &options, &run));
  }
  static Solution load(const std::string& path, deuteron_device device = 0, deuteron_ranks ranks = 0) {
    return Solution(made(deuteron_shell_load, path.c_str(), device, ranks));
  }
  void save(const std::string& path, bool force = false) const { check(deuteron_shell_save(handle_, path.c_str(), force)); }
  std::string warnings() const {
    const char* lines = nullptr;
    check(deuteron_shell_warnings(handle_, &lines));
    return lines;
  }

  Columns levels() const { return Columns(made(deuteron_shell_levels, handle_)); }
  // For operators such as "E2,M1".
  Columns transitions(const std::string& operators) const { return transitions(*this, operators); }
  Columns transitions(const Solution& to, const std::string& operators, double quenching = 1) const {
    return Columns(made(deuteron_shell_transitions, handle_, to.handle_, operators.c_str(), quenching));
  }
  Columns lifetimes(const std::string& operators) const { return Columns(made(deuteron_shell_lifetimes, handle_, handle_, operators.c_str())); }
  Columns densities(const Solution& to, int rank) const { return Columns(made(deuteron_shell_densities, handle_, to.handle_, rank)); }
  Columns radii() const { return Columns(made(deuteron_shell_radii, handle_)); }
  Columns excitation_weights() const { return Columns(made(deuteron_shell_excitation_weights, handle_)); }
  Columns spectroscopic_factors(const Solution& lighter) const { return Columns(made(deuteron_shell_spectroscopic_factors, handle_, lighter.handle_)); }

 private:
  explicit Solution(Handle made) : Handle(std::move(made)) {}
};

// What an orbit run gave.
class Outcome : public Handle {
 public:
  static Outcome follow(const deuteron_orbit_case& described, const deuteron_run& run = {}) {
    return Outcome(made(deuteron_orbit_follow, &described, &run));
  }
  // The case in a TOML file.
  static Outcome follow_file(const std::string& path, const deuteron_run& run = {}) { return follow({path.c_str(), nullptr, nullptr, 0}, run); }
  static Outcome load(const std::string& path) { return Outcome(made(deuteron_orbit_load, path.c_str())); }
  void save(const std::string& path, bool force = false) const { check(deuteron_orbit_save(handle_, path.c_str(), force)); }
  std::string warnings() const {
    const char* lines = nullptr;
    check(deuteron_orbit_warnings(handle_, &lines));
    return lines;
  }

  // Such as "summary", "distribution" or "end_states".
  Columns table(const std::string& name) const { return Columns(made(deuteron_orbit_table, handle_, name.c_str())); }

 private:
  explicit Outcome(Handle made) : Handle(std::move(made)) {}
};

}  // namespace deuteron

#endif
