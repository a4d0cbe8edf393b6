#include "base/team.h"

#include "base/pool/crew.h"

namespace rush {

void Team::share(Job::Body body, const void* context, int64_t tasks, int64_t cycles) const {
  crew_->run(body, context, tasks, cycles);
}

}  // namespace rush
