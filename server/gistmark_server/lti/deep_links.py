"""Tell a platform which activity a teacher has set up."""

from typing import Any

from pylti1p3.deep_link import DeepLink
from pylti1p3.deep_link_resource import DeepLinkResource
from pylti1p3.lineitem import LineItem
from pylti1p3.registration import Registration

from gistmark_server.lti.launches import ACTIVITY_PARAMETER


def response_token(
    registration: Registration,
    request: dict[str, Any],
    launch_url: str,
    activity_id: str,
    title: str,
    maximum: float,
) -> str:
    """`request` has the launch's `deployment_id` and deep-linking `settings`."""
    resource = (
        DeepLinkResource()
        .set_url(launch_url)
        .set_title(title)
        .set_custom_params({ACTIVITY_PARAMETER: activity_id})
        .set_lineitem(LineItem().set_label(title).set_score_maximum(maximum))
    )
    link = DeepLink(registration, request["deployment_id"], request["settings"])
    message = {k: v for k, v in link.get_message_jwt([resource]).items() if v is not None}
    return str(link.encode_jwt(message))  # type: ignore[no-untyped-call]
