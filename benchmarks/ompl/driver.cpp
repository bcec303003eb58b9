// Runs OMPL for ompl_peer.py. Usage: driver WORLD_FILE. It prints its preparation time, then answers each line
//     PLANNER SETTING SEED CAP_MS TARGET_LENGTH COUNT x y z ...
// with "CPU_MS WITHIN_TARGET x y z ..." for each shorter path through those stops, and "done"; or "blocked".
// After a path within the target, it reads 1 to stop or 0 to go on. The clock stands still while it talks.
#include <ompl/base/objectives/PathLengthOptimizationObjective.h>
#include <ompl/base/samplers/informed/PathLengthDirectInfSampler.h>
#include <ompl/base/spaces/RealVectorStateSpace.h>
#include <ompl/geometric/PathSimplifier.h>
#include <ompl/geometric/planners/informedtrees/BITstar.h>
#include <ompl/geometric/planners/rrt/InformedRRTstar.h>
#include <ompl/geometric/planners/rrt/RRTConnect.h>

#include <sys/prctl.h>

#include <csignal>
#include <ctime>
#include <deque>
#include <fstream>
#include <iostream>
#include <optional>
#include <utility>

#include "checker.hpp"

namespace ob = ompl::base;
namespace og = ompl::geometric;

constexpr int TRIES = 100;  // to draw a valid sample
std::optional<Checker> world;

double cpuMs() {
  timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

double *values(const ob::State *state) { return state->as<ob::RealVectorStateSpace::StateType>()->values; }

Point point(const ob::State *state) {
  double *v = values(state);
  return {v[0], v[1], world->dimensions == 3 ? v[2] : world->low[2]};
}

// Valid states only; over terrain they are drawn within the band.
struct Sampler : ob::RealVectorStateSampler {
  using RealVectorStateSampler::RealVectorStateSampler;
  void sampleUniform(ob::State *state) override {
    for (int n = 0; n < TRIES; n++) {
      RealVectorStateSampler::sampleUniform(state);
      if (world->terrain.exists())
        if (auto [floor, ceiling] = world->terrain.band(point(state)); floor < ceiling)
          values(state)[2] = std::clamp(rng_.uniformReal(floor, ceiling), world->low[2], world->high[2]);
      if (world->clear(point(state))) return;
    }
  }
};

struct Space : ob::RealVectorStateSpace {
  using RealVectorStateSpace::RealVectorStateSpace;
  ob::StateSamplerPtr allocDefaultStateSampler() const override { return std::make_shared<Sampler>(this); }
};

struct InformedSampler : ob::PathLengthDirectInfSampler {
  using PathLengthDirectInfSampler::PathLengthDirectInfSampler;
  bool sampleUniform(ob::State *state, const ob::Cost &most) override {
    for (int n = 0; n < TRIES; n++)
      if (PathLengthDirectInfSampler::sampleUniform(state, most) && world->clear(point(state))) return true;
    return false;
  }
};

struct Length : ob::PathLengthOptimizationObjective {
  using PathLengthOptimizationObjective::PathLengthOptimizationObjective;
  ob::InformedSamplerPtr allocInformedStateSampler(const ob::ProblemDefinitionPtr &problem, unsigned calls) const override {
    return std::make_shared<InformedSampler>(problem, calls);
  }
};

struct Motions : ob::MotionValidator {
  using MotionValidator::MotionValidator;
  bool checkMotion(const ob::State *a, const ob::State *b) const override { return world->clear(point(a), point(b)); }
  bool checkMotion(const ob::State *a, const ob::State *b, std::pair<ob::State *, double> &last) const override {
    if (last.first) si_->copyState(last.first, a);
    last.second = 0;
    return checkMotion(a, b);
  }
};

// From one stop to the next. RRTConnect starts afresh each turn; the others carry on.
struct Leg {
  ob::ProblemDefinitionPtr problem;
  ob::PlannerPtr planner;
  og::PathSimplifier simplifier;
  og::PathGeometric best;
  double rise, length = INFINITY, simplifyMs = 0;
  bool restarts, improved = false, straight = false;

  Leg(const ob::SpaceInformationPtr &si, const std::string &name, double setting, const Point &a, const Point &b)
      : problem(std::make_shared<ob::ProblemDefinition>(si)), simplifier(si), best(si),
        rise(world->dimensions == 2 ? b[2] - a[2] : 0), restarts(name == "RRTConnect") {
    ob::ScopedState<> start(si), goal(si);
    for (int axis = 0; axis < world->dimensions; axis++) start[axis] = a[axis], goal[axis] = b[axis];
    problem->setStartAndGoalStates(start, goal);
    problem->setOptimizationObjective(std::make_shared<Length>(si));
    problem->setIntermediateSolutionCallback([this](auto...) { improved = true; });
    if (name == "BIT*") {
      auto bit = std::make_shared<og::BITstar>(si);
      bit->setSamplesPerBatch(setting);
      planner = bit;
    } else {
      planner = restarts ? ob::PlannerPtr(new og::RRTConnect(si)) : ob::PlannerPtr(new og::InformedRRTstar(si));
      planner->params().setParam("range", std::to_string(setting * si->getMaximumExtent()));
    }
    planner->setProblemDefinition(problem);
    planner->setup();
  }

  // Plan until there is a new path, and simplify it until it is `enough` or gains no more.
  void advance(double deadline, double enough) {
    double resume = cpuMs() + simplifyMs;  // as long for planning as for simplifying
    unsigned calls = 0;
    improved = false;
    problem->clearSolutionPaths();
    if (auto direct = std::isinf(length) ? problem->isStraightLinePathValid() : nullptr) {
      best = *direct->as<og::PathGeometric>(), length = std::hypot(best.length(), rise), straight = true;
      return;
    }
    if (restarts) planner->clear();
    auto status = planner->solve(ob::PlannerTerminationCondition([&] {
      if (improved ? calls++ % 4 : ++calls % 64) return false;  // reading the clock is a system call
      return cpuMs() > (improved ? std::min(resume, deadline) : deadline);
    }));
    if (status != ob::PlannerStatus::EXACT_SOLUTION) return;
    double began = cpuMs(), now = INFINITY;
    og::PathGeometric path = *problem->getSolutionPath()->as<og::PathGeometric>();
    for (int idle = 0; idle < 3 && now > enough && (std::isinf(now) || cpuMs() < deadline);) {
      auto nearby = [&] { return std::min(idle == 1 ? .33 : 1, (idle == 1 ? 20. : 4.) / path.getStateCount()); };
      simplifier.reduceVertices(path, 0, 0, nearby());
      unsigned steps = std::max<unsigned>(2 * path.getStateCount(), 20);
      simplifier.partialShortcutPath(path, steps, steps, nearby() / 2, 0.01 * nearby());
      double before = std::exchange(now, std::hypot(path.length(), rise));
      idle = before - now > 0.03 * (now - std::max(enough, 0.99 * std::min(length, now))) ? 0 : idle + 1;
    }
    simplifyMs = cpuMs() - began;
    if (now < length) best = path, length = now;
  }

  void print(double z) {
    double flown = 0, total = best.length();
    for (size_t n = 0; n < best.getStateCount(); n++) {
      Point p = point(best.getState(n));
      if (n) flown += best.getSpaceInformation()->distance(best.getState(n - 1), best.getState(n));
      std::cout << ' ' << p[0] << ' ' << p[1] << ' ' << (world->dimensions == 3 ? p[2] : z + rise * (total ? flown / total : n));
    }
  }
};

void run(std::deque<Leg> &legs, const std::vector<Point> &stops, double cap, double target) {
  auto total = [&](const Leg *without) {
    double sum = 0;
    for (auto &leg : legs) sum += &leg == without ? 0 : leg.length;
    return sum;
  };
  double began = cpuMs(), reported = INFINITY;
  for (size_t turn = 0; cpuMs() - began < cap; turn++) {
    if (std::all_of(legs.begin(), legs.end(), [](auto &leg) { return leg.straight; })) return;
    Leg &leg = legs[turn % legs.size()];
    if (leg.straight) continue;
    double share = legs.size() > 1 && !std::isinf(leg.length) ? 1 + (cpuMs() - began) / 10 : cap;
    leg.advance(std::min(began + cap, cpuMs() + share), target - total(&leg));
    double paused = cpuMs(), length = total(nullptr);
    if (length >= reported) continue;
    reported = length;
    std::cout << paused - began << ' ' << (length <= target);
    for (size_t n = 0; n < legs.size(); n++) legs[n].print(stops[n][2]);
    std::cout << std::endl;
    if (bool accepted; length <= target && std::cin >> accepted) {
      if (accepted) return;
      for (auto &each : legs) each.length = reported = INFINITY;
    }
    began += cpuMs() - paused;
  }
}

int main(int, char **argv) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  ompl::msg::noOutputHandler();
  std::cout.precision(17);
  double began = cpuMs();
  std::ifstream file(argv[1], std::ios::binary);
  world.emplace(file);
  auto space = std::make_shared<Space>(world->dimensions);
  ob::RealVectorBounds bounds(world->dimensions);
  for (int axis = 0; axis < world->dimensions; axis++)
    bounds.setLow(axis, world->low[axis]), bounds.setHigh(axis, world->high[axis]);
  space->setBounds(bounds);
  auto si = std::make_shared<ob::SpaceInformation>(space);
  si->setStateValidityChecker([](const ob::State *state) { return world->clear(point(state)); });
  si->setMotionValidator(std::make_shared<Motions>(si));
  si->setup();
  std::cout << cpuMs() - began << std::endl;

  std::string name;
  double setting, cap, target;
  for (unsigned seed, count; std::cin >> name >> setting >> seed >> cap >> target >> count;) {
    std::vector<Point> stops(count);
    for (auto &stop : stops) std::cin >> stop[0] >> stop[1] >> stop[2];
    for (auto &stop : stops)  // the floor is a little higher than the true limit
      if (world->terrain.exists())
        if (auto [floor, ceiling] = world->terrain.band(stop); floor < ceiling)
          stop[2] = std::clamp(stop[2], floor + 1e-4, ceiling - 1e-4);
    if (!std::all_of(stops.begin(), stops.end(), [](auto &stop) { return world->clear(stop); })) {
      std::cout << "blocked" << std::endl;
      continue;
    }
    ompl::RNG::setSeed(seed + 1);
    std::deque<Leg> legs;
    for (unsigned n = 1; n < count; n++) legs.emplace_back(si, name, setting, stops[n - 1], stops[n]);
    run(legs, stops, cap, target);
    std::cout << "done" << std::endl;
  }
}
