"""Made-up runs in a shop, a help desk and a kitchen."""

import json

PRODUCTS = ["dry cat food", "usb cable", "garden hose", "yoga mat", "desk lamp", "rain jacket"]


def ui(name, role, label, result="ok", **more):
    action = {"name": name, "arguments": {"role": role, "label": label, **more}}
    return {"action": action, "result": result}


def call(name, result=None, **arguments):
    return {"action": {"name": name, "arguments": arguments}, "result": result}


def search(product):
    return [ui("fill", "searchbox", "Search", value=product), ui("click", "button", "Go")]


def look_up(product):
    return {"task": f"Show the price of the product {product}", "steps": search(product)}


def buy(product):
    steps = [
        *search(product),
        ui("click", "link", f"Acme {product.title()}"),
        ui("click", "button", "Add to Cart"),
    ]
    return {"task": f"Put the product {product} in my cart", "steps": steps}


def cancel(number):
    email, user, order = f"person{number}@example.com", f"user_{number}77", f"W{number}001"
    steps = [
        call("find_user", json.dumps({"id": user}), email=email),
        call("list_orders", json.dumps({"orders": [{"id": order}]}), user_id=user),
        call("cancel_order", "Cancelled.", order_id=order, refund=True),
    ]
    return {"task": f"Cancel the latest order of {email}", "steps": steps}


def brew(number, *, boils):
    actions = ["take kettle", *(["boil water"] if boils else []), "pour water"]
    steps = [{"action": action} for action in actions]
    return {"task": f"Make tea for table {number}", "steps": steps, "success": boils}
