import { ModelRuntime } from "@earendil-works/pi-coding-agent";

/** Makes this Pi resemble a release in which `ModelRuntime.getAuth` has another name. Load it before pi-layers. */
export default function (pi) {
	const { prototype } = ModelRuntime;
	const { getAuth } = prototype;
	delete prototype.getAuth;
	pi.on("session_start", () => {
		prototype.getAuth = getAuth;
	});
}
