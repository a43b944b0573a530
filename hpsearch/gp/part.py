"""What the parts of a model share: they are described by the arguments of their constructors."""

import copy
import inspect
from typing import Any, Self

import numpy as np

from hpsearch.errors import unknown_name


class Part:
    """A constructor only stores its arguments, under their own names.

    That is scikit-learn's convention, so `set_params(kernel__length_scale=...)` reaches into a part.
    """

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Give the constructor's arguments by name.

        Parameters
        ----------
        deep : bool, default True
            Whether to add those of the parts among them, as `<name>__<argument>`.

        Returns
        -------
        dict
            The arguments.

        Examples
        --------
        >>> from hpsearch import kernels
        >>> (kernels.RBF(2.0) + kernels.Linear()).get_params()["k1__length_scale"]
        2.0
        """
        params = self._arguments()
        for name, part in list(params.items()) if deep else ():
            if isinstance(part, Part):
                params |= {f"{name}__{key}": value for key, value in part.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change arguments in place. A part within is replaced by a changed copy, as it may be shared.

        Parameters
        ----------
        **params
            The new values, named as by `get_params`.

        Returns
        -------
        self
            The part.

        Examples
        --------
        >>> from hpsearch import kernels
        >>> kernels.RBF().set_params(length_scale=2.0)
        RBF(length_scale=2.0)
        """
        arguments = self._arguments()
        for key in sorted(params, key=len):
            name, _, inner = key.partition("__")
            if name not in arguments or (inner and not isinstance(arguments[name], Part)):
                raise unknown_name(f"option of {type(self).__name__},", key, self.get_params())
            value = params[key]
            arguments[name] = copy.copy(arguments[name]).set_params(**{inner: value}) if inner else value
        self._assign(arguments)
        return self

    def _arguments(self) -> dict[str, Any]:
        names = inspect.signature(type(self)).parameters if type(self).__init__ is not object.__init__ else ()
        return {name: getattr(self, name) for name in names if hasattr(self, name)}

    def _assign(self, arguments: dict[str, Any]) -> None:
        """The constructor runs again, so that it checks the new values."""
        vars(self).update(vars(type(self)(**arguments)))

    def __sklearn_clone__(self) -> Self:
        return copy.deepcopy(self)

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        plain = {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in self._arguments().items()}
        shown = (f"{name}={v!r}" for name, v in plain.items() if repr(v) != repr(defaults[name].default))
        return f"{type(self).__name__}({', '.join(shown)})"
