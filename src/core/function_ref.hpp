#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

namespace shoal {

template <class Signature>
class FunctionRef;

// A non-owning reference to a callable, like C++26's std::function_ref. It allocates nothing, and the
// function that takes it need not be a template. The callable must outlive it.
template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
public:
    template <class F>
        requires(!std::same_as<F, FunctionRef>)
    FunctionRef(const F& f)
        : object_(std::addressof(f)), call_([](const void* object, Arguments... arguments) -> Result {
              return (*static_cast<const F*>(object))(std::forward<Arguments>(arguments)...);
          }) {}

    Result operator()(Arguments... arguments) const {
        return call_(object_, std::forward<Arguments>(arguments)...);
    }

private:
    const void* object_;
    Result (*call_)(const void*, Arguments...);
};

}  // namespace shoal
