"""What the default image method found out about an image, for its record."""

from fuzzymoo.clustering.methods.image_model.formation import ImageFormation

_LEAST_TOLD = 0.002  # A share of impulses. Fewer are in the record, but not in its summary.


def describe(method: ImageFormation) -> dict[str, object]:
    """Each part of the model, or None where it was not used, and a summary in plain words."""
    impulses = method.impulse_share
    ground = {1: "dark", -1: "bright"}.get(method.polarity)
    field = None
    if method.field_kind:
        field = {
            "kind": method.field_kind,
            "range": method.field_range,
            "black": method.black,
            "exposure": method.exposure,
        }
    power = max((law.power for law in method.growth), default=None)
    # Where the noise grows, it is given at the darkest level.
    fractions = [each.deviation for each in method.growth or method.noise]
    deviations = (method.scale.span * fractions).tolist()

    phrases = []
    if ground:
        phrases.append(f"objects on a {ground} ground")
    if method.border_share:
        phrases.append("a dark border")
    if field:
        phrases.append("a field of {:.2f} to {:.2f}".format(*method.field_range))
    if method.components:
        phrases.append(f"{len(deviations)} components in {len(method.components[0])} bands")
    elif power:
        phrases.append(f"noise that grows as the level to the power {power:g}")
    elif any(deviations):
        phrases.append(
            f"noise of up to {max(deviations):.3g}"
            if len(deviations) > 1
            else f"noise of {deviations[0]:.3g}"
        )
    if method.grain > 1:
        phrases.append(f"a grain of {method.grain} pixels")
    if impulses > _LEAST_TOLD:
        phrases.append(f"impulses in {impulses:.1%} of the values")
    if method.spiky or method.has_specks:
        phrases.append("outliers")
    return {
        "summary": f"Found {', '.join(phrases) or 'no field and no noise'}.",
        "field": field,
        "ground": ground,
        "border": method.border_share or None,
        "noise": deviations,
        "noise_power": power,
        "grain": method.grain,
        "impulses": impulses,
        "outliers": method.spiky or method.has_specks,
        "components": len(deviations) if method.components else None,
    }
