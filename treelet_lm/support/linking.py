"""Makes machine code only for the functions that Python calls. This is all that we change in Numba's compiler.

Numba optimises every function and makes machine code for it, with wrappers for Python and for C, and then does
it all again within each caller. Here a function is first only translated to LLVM's language, as a body. When Python
calls one, it gets a wrapper, and is linked with the bodies that it calls and optimised with them, once.
"""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import llvmlite.binding as llvm
from numba import types
from numba.core import codegen, environment, registry, targetconfig


class _Unfinished(codegen.JITCodeLibrary):
    """The code of a body, which can be linked but not run."""

    def add_ir_module(self, module: Any) -> None:
        if module.name != "cfunc_wrapper":  # Numba gives some of its own functions one, which nothing calls
            super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class _Whole(codegen.JITCodeLibrary):
    """A wrapper and all that it calls. It has the wrapper's name."""

    def _optimize_functions(self, module: Any) -> None:
        """The wrapper needs no pass of its own before the whole is optimised."""

    def _get_module_for_linking(self) -> Any:
        """What the cache keeps beside the machine code. Nothing links with it, so only the wrapper's name is needed."""
        return llvm.parse_assembly(f'define void @"{self.name}"() {{ ret void }}')


@contextmanager
def _leaving_bodies_unfinished(generator: Any) -> Iterator[None]:
    """Numba's versions of NumPy's functions are bodies too. Its lock keeps other threads from compiling meanwhile."""

    def create_library(name: str) -> Any:
        flags = targetconfig.ConfigStack.top_or_none()
        return (_Unfinished if flags and flags.no_cpython_wrapper else codegen.JITCodeLibrary)(generator, name)

    def set_env(name: str, constants: Any) -> None:
        if generator._engine.is_symbol_defined(name):
            type(generator).set_env(generator, name, constants)

    generator.create_library, generator.set_env = create_library, set_env
    try:
        yield
    finally:
        del generator.create_library, generator.set_env


class _Body(registry.CPUDispatcher):
    """A function as compiled code calls it."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Numba would compile a copy for each constant argument, and for the first value of each loop's counter.
        return super().get_call_template([types.unliteral(one) for one in args], kws)


class _Linker:
    """Takes the place of a dispatcher's compiler."""

    def __init__(self, body: Any) -> None:
        self.body = body

    def compile(self, args: Any, return_type: Any) -> Any:
        generator = self.body.targetctx.codegen()
        with _leaving_bodies_unfinished(generator):
            self.body.compile(args)
        body = self.body.overloads[tuple(args)]
        context, library = body.target_context, _Whole(generator, body.fndesc.llvm_cpython_wrapper_name)
        library.enable_object_caching()
        library.add_linking_library(body.library)
        # The wrapper's constants need their own environment, since cached callers hold copies of the body's.
        described = copy.copy(body.fndesc)
        described.env_name += ".wrapper"
        constants = environment.Environment.from_fndesc(described)
        with context.push_code_library(library):
            context.create_cpython_wrapper(library, described, constants, body.call_helper, release_gil=True)
        entry_point = context.get_executable(library, described, constants)
        result = body._replace(
            library=library, fndesc=described, environment=constants, entry_point=entry_point, metadata={}
        )
        for linked in result._find_referenced_environments():
            generator.set_env(linked.env_name, linked)
        return result


class Function(registry.CPUDispatcher):
    """A compiled function, which both Python and compiled code can call."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        options |= {"nopython": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        self._body: Any = _Body(function, {}, options)
        super().__init__(function, {}, options)
        self._compiler = _Linker(self._body)

    @property
    def _numba_type_(self) -> Any:
        return self._body._numba_type_
